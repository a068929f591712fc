"""Random parsed corpora, small and untidy."""

import random

TAGS = ["NOUN", "NOUN", "VERB", "VERB", "ADJ", "ADV", "PROPN", "ADP", "DET", "PUNCT"]
LABELS = ["nsubj", "obj", "amod", "advmod", "conj", "obl", "case", "det", "compound", "punct"]
LEMMAS = ["the", "Été", "42", *(a + b for a in "bdfgk" for b in "aeiou")]


def random_conllu(seed, documents=40, longest=14):
    """Documents of uneven length, whose sentences are random trees over a Zipfian vocabulary."""
    chance = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(LEMMAS) + 1)]
    lines = []
    for document in range(documents):
        lines.append(f"# newdoc id = {seed}-{document}")
        for _ in range(chance.randint(1, longest)):
            for place, lemma in enumerate(chance.choices(LEMMAS, weights, k=chance.randint(1, 12)), start=1):
                head, label = (
                    (chance.randrange(1, place), chance.choice(LABELS)) if place > 1 else (0, "root")
                )
                lines.append(f"{place}\t{lemma}\t{lemma}\t{chance.choice(TAGS)}\t_\t_\t{head}\t{label}\t_\t_")
            lines.append("")
    return "\n".join(lines) + "\n"


def write_corpus(folder, files=2, **sizes):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(files):
        (folder / f"{seed}.conllu").write_text(random_conllu(seed, **sizes), encoding="utf-8")
    return folder
