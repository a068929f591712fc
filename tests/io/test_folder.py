import tracemalloc

import numpy as np
import pyarrow as pa

from dctx.io.folder import Folder


def test_a_mapped_table_is_written_without_a_copy_in_memory(tmp_path):
    batch, folder = pa.record_batch({"values": np.arange(2**21)}), Folder.at(tmp_path)
    before = pa.default_memory_pool().total_bytes_allocated()
    tracemalloc.start()
    folder.write_arrow("table.arrow", batch)
    _, by_python = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    by_arrow = pa.default_memory_pool().total_bytes_allocated() - before
    assert by_python + by_arrow < batch.nbytes / 4
    assert folder.map_arrow("table.arrow").equals(batch)
