from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dctx.io.folder import Folder
from dctx.runtime import shuffle as module
from dctx.runtime.arrays import normalised, top_k
from dctx.runtime.shuffle import Shuffle, counted, summed


def as_counter(table):
    return Counter(dict(zip(table["key"].to_pylist(), table["count"].to_pylist(), strict=True)))


@given(st.lists(st.lists(st.integers(0, 30) | st.just(2**62)), min_size=1, max_size=6))
def test_sums_equal_a_counter(sources):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "ROWS_BETWEEN_SUMS", 5)
        total = summed(counted(np.array(keys, np.int64)) for keys in sources)
    assert as_counter(total) == Counter(key for keys in sources for key in keys)
    assert total["key"].to_pylist() == sorted(as_counter(total))


def shuffled(cluster, folder, sources):
    keys = np.random.default_rng(sources).integers(0, 10 * sources, (sources, 40))
    shuffle = Shuffle.of_counts(folder / "first", sources, range(0, 10 * sources + 1, 10))
    for source, own in enumerate(keys):
        shuffle.write(source, counted(own.copy()))
    return keys, [partition.total() for partition in shuffle.partitions(cluster)]


@pytest.mark.parametrize("sources", [1, 3, 7, 11])
def test_each_partition_gets_its_own_keys_however_many_rounds_it_takes(
    cluster, tmp_path, monkeypatch, sources
):
    monkeypatch.setattr(module, "MOST_OPENS", 3)
    keys, totals = shuffled(cluster, Folder.at(tmp_path), sources)
    assert list(map(as_counter, totals)) == [Counter(keys[keys // 10 == p].tolist()) for p in range(sources)]


@pytest.mark.parametrize("keeps", [False, True])
def test_regrouped_sources_are_deleted_unless_they_are_wanted_and_count_as_written(
    tmp_path, monkeypatch, keeps
):
    monkeypatch.setattr(module, "MOST_OPENS", 3)
    shuffle = Shuffle.of_counts(Folder.at(tmp_path / "first"), 11, range(12))
    for source in range(11):
        assert not shuffle.has(source)
        shuffle.write(source, counted(np.arange(11)))
    for _ in range(2):
        partitions = shuffle.partitions(None, Folder.at(tmp_path / "scratch") if keeps else None)
        assert [as_counter(each.total()) for each in partitions] == [{key: 11} for key in range(11)]
        assert len(list(tmp_path.glob("first/*.parquet"))) == 11 * keeps
        assert all(map(shuffle.has, range(11)))
    partitions[0].shuffle.folder.remove()
    assert shuffle.has(0) == keeps


def test_no_file_is_opened_more_often_as_the_corpus_grows(tmp_path, monkeypatch):
    opens, read = Counter(), Folder.read_table

    def counting(folder, name, *arguments, **options):
        opens[folder.url, name] += 1
        return read(folder, name, *arguments, **options)

    monkeypatch.setattr(Folder, "read_table", counting)
    shuffled(None, Folder.at(tmp_path), 144)
    assert max(opens.values()) <= module.MOST_OPENS
    assert opens.total() <= 144 * 25 < 144**2 / 5


def test_texts_are_summed_whatever_their_dictionaries():
    def table(words):
        return pa.table(
            {"key": [0] * len(words), "word": pa.array(words).dictionary_encode(), "count": [2] * len(words)}
        )

    total = summed([table(["b", "a"]), table(["a", "c"])]).to_pylist()
    assert {row["word"]: row["count"] for row in total} == {"a": 4, "b": 2, "c": 2}


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), unique=True, min_size=1), st.integers(1, 9))
def test_the_top_are_the_start_of_a_sort(scores, most):
    known = sorted((score for score in scores if not np.isnan(score)), reverse=True)[:most]
    for row in top_k(np.array([scores, scores]), most):
        assert [scores[place] for place in row[: len(known)]] == known


def test_rows_are_scaled_and_zeros_stay():
    rows = np.array([[3.0, 4.0], [0.0, 0.0]])
    assert normalised(rows).tolist() == [[0.6, 0.8], [0, 0]]
    assert normalised(rows, 1).tolist() == [[3 / 7, 4 / 7], [0, 0]]


@pytest.mark.parametrize("others", [{}, {"least": [7, 8]}])
def test_sums_on_the_way_keep_the_names_of_the_columns(others, monkeypatch):
    monkeypatch.setattr(module, "ROWS_BETWEEN_SUMS", 1)
    total = summed([pa.table({"hash": [1, 2], "count": [1, 2], **others})] * 6)
    assert total.to_pydict() == {"hash": [1, 2], "count": [6, 12], **others}


def test_a_shuffle_of_many_sources_takes_less_room_for_the_same_rows(tmp_path):
    table = pa.table({"key": np.arange(5_000), "word": [f"word {number % 7}" for number in range(5_000)]})
    table = table.append_column("count", [np.tile([1, 2**20], 2_500)])
    sizes = []
    for sources in 1, module.COMPRESSED_FROM:
        shuffle = Shuffle(Folder.at(tmp_path / str(sources)), sources, (0, 5_000))
        shuffle.write(0, table)
        assert next(shuffle.pieces(0)) == table
        sizes.append(shuffle.folder.size(shuffle.file(0)))
    assert sizes[1] < sizes[0] / 2
