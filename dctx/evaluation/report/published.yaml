# The sources' tables. A row is [label, our model, published figures...]; null where there is none.
# Our figure is at AT/COLUMN in results.json. A model that starts with "/" is a whole AT of its own.

- title: Paraphrase ranking
  source: Van de Cruys, Poibeau and Korhonen 2011, table 1
  corpus: 500M words of ukWaC
  note: The published EP09, EP10 and TFP figures are from subsets of the items; ours are from all.
  at: semeval/{model}
  columns: {tau-b: tau_b, GAP: gap}
  rows:
    - [random, random, -0.61, 29.98]
    - [vector dep, vector-dep, 16.57, 45.08]
    - [EP09, erk-pado-min, null, 32.2]
    - [EP10, exemplar, null, 39.9]
    - [TFP, thater, null, 45.94]
    - [DL, dinu-lapata, 16.56, 41.68]
    - [NMF context, nmf-context, 20.64, 47.60]
    - [NMF dep, nmf-dep, 22.49, 48.97]
    - [NMF c+d, nmf-combined, 22.59, 49.02]

- title: Tau-b by part of speech
  source: Van de Cruys, Poibeau and Korhonen 2011, table 2
  corpus: 500M words of ukWaC
  at: semeval/{model}
  columns:
    nouns: by_pos/noun/tau_b
    verbs: by_pos/verb/tau_b
    adjectives: by_pos/adjective/tau_b
    adverbs: by_pos/adverb/tau_b
  rows:
    - [vector dep, vector-dep, 15.85, 11.68, 16.71, 25.29]
    - [NMF context, nmf-context, 20.58, 16.24, 21.00, 27.22]
    - [NMF dep, nmf-dep, 21.96, 17.33, 24.57, 28.16]
    - [NMF c+d, nmf-combined, 22.68, 17.47, 23.84, 28.66]

- title: Paraphrase induction
  source: Van de Cruys, Poibeau and Korhonen 2011, table 3
  corpus: 500M words of ukWaC
  note: KU and IRST2 entered SemEval-2007 with a thesaurus or WordNet, and are not models of dctx.
  at: semeval/{model}
  columns: {best: best, oot: oot}
  rows:
    - [vector dep, vector-dep, 8.78, 30.21]
    - [DL, dinu-lapata, 1.06, 7.59]
    - [KU, null, 20.65, 46.15]
    - [IRST2, null, 20.33, 68.90]
    - [NMF context, nmf-context, 8.81, 30.49]
    - [NMF dep, nmf-dep, 7.73, 26.92]
    - [NMF c+d, nmf-combined, 8.96, 29.26]

- title: Oot by part of speech
  source: Van de Cruys, Poibeau and Korhonen 2011, table 4
  corpus: 500M words of ukWaC
  at: semeval/{model}
  columns:
    nouns: by_pos/noun/oot
    verbs: by_pos/verb/oot
    adjectives: by_pos/adjective/oot
    adverbs: by_pos/adverb/oot
  rows:
    - [vector dep, vector-dep, 31.66, 23.53, 29.91, 38.43]
    - [NMF context, nmf-context, 33.73, 25.21, 28.58, 36.45]
    - [NMF dep, nmf-dep, 31.40, 25.97, 20.56, 31.48]
    - [NMF c+d, nmf-combined, 33.37, 25.99, 24.20, 35.81]

- title: French nouns
  source: Van de Cruys, Poibeau and Korhonen 2011, tables 5 and 6
  corpus: 100M words of French Wikipedia
  language: french
  note: The paper used 100 sentences of its own; ours are the 100 noun sentences of SemDis 2014.
  at: semdis/{model}/by_pos/noun
  columns: {tau-b: tau_b, GAP: gap, best: best, oot: oot}
  rows:
    - [vector dep, vector-dep, 7.79, 36.46, 6.38, 24.43]
    - [DL, dinu-lapata, 17.99, 41.73, 0.50, 5.34]
    - [NMF context, nmf-context, 18.63, 44.96, 10.71, 31.42]
    - [NMF dep, nmf-dep, 17.15, 44.66, 9.65, 28.52]
    - [NMF c+d, nmf-combined, 18.40, 43.14, 10.64, 35.32]

- title: Composition functions
  source: Mitchell and Lapata 2008, in Frermann's slides
  corpus: the British National Corpus, 100M words
  note: The verb and the landmark are each composed with the subject.
  at: ratings/models/{model}/composed
  columns: {high: high, low: low, rho: rho}
  rows:
    - [Noncomp, mitchell-lapata-noncompositional, 0.27, 0.26, 0.08]
    - [Add, mitchell-lapata-add, 0.59, 0.59, 0.04]
    - [WeightAdd, mitchell-lapata-weighted-add, 0.35, 0.34, 0.09]
    - [Kintsch, mitchell-lapata-kintsch, 0.47, 0.45, 0.09]
    - [Multiply, mitchell-lapata-multiply, 0.42, 0.28, 0.17]
    - [Combined, mitchell-lapata, 0.38, 0.28, 0.19]
    - [Raters, /ratings/raters, 4.94, 3.25, 0.40]

- title: Selectional preferences, window space
  source: Erk and Padó 2008, in Frermann's slides
  corpus: the British National Corpus, 100M words
  note: The verb in context is compared with the bare landmark.
  at: ratings/models/{model}/bare
  columns: {high: high, low: low, rho: rho}
  rows:
    - [Target only, erk-pado-target, 0.32, 0.32, 0.0]
    - [Selpref only, erk-pado-selpref-only, 0.46, 0.40, 0.06]
    - [M&L, mitchell-lapata-multiply, 0.25, 0.15, 0.20]
    - [SELPREF, erk-pado-selpref, 0.32, 0.26, 0.12]
    - [SELPREF-CUT, erk-pado-cut, 0.31, 0.24, 0.11]
    - [SELPREF-POW, erk-pado, 0.11, 0.03, 0.27]
    - [Raters, /ratings/raters, null, null, 0.40]

- title: Selectional preferences, dependency space
  source: Erk and Padó 2008, in Frermann's slides
  corpus: the British National Corpus, 100M words
  note: The verb in context is compared with the bare landmark.
  at: ratings/models/{model}/bare
  columns: {high: high, low: low, rho: rho}
  rows:
    - [Target only, erk-pado-target-dep, 0.20, 0.20, 0.08]
    - [Selpref only, erk-pado-selpref-only-dep, 0.27, 0.21, 0.16]
    - [M&L, mitchell-lapata-multiply-dep, 0.13, 0.06, 0.24]
    - [SELPREF, erk-pado-selpref-dep, 0.22, 0.16, 0.13]
    - [SELPREF-CUT, erk-pado-cut-dep, 0.20, 0.13, 0.13]
    - [SELPREF-POW, erk-pado-dep, 0.08, 0.04, 0.22]

- title: How far preferences move a vector
  source: Erk and Padó 2008, in Frermann's slides ("Results, Part 2")
  corpus: the British National Corpus, 100M words
  note: >-
    Cosines over the 60 verb and noun pairs, in the dependency space: with the product of the two words' own
    vectors, and between the noun as subject and as object.
  at: vectors/{model}
  columns: {lexical: lexical/mean, lexical sd: lexical/sd, roles: roles/mean, roles sd: roles/sd}
  rows:
    - [SELPREF, erk-pado-selpref-dep, 0.23, 0.09, 0.88, 0.07]
    - [SELPREF-CUT, erk-pado-cut-dep, 0.20, 0.10, 0.72, 0.18]
    - [SELPREF-POW, erk-pado-dep, 0.03, 0.08, 0.52, 0.48]

- title: One word of context (p10_ranked)
  source: Erk and Padó 2008, in Frermann's slides
  corpus: the British National Corpus, 100M words
  note: Our own parses choose the items, so they are not the published ones. Dependency space.
  at: subsets/{model}
  columns: {V-SUBJ: V-SUBJ/p10_ranked, V-OBJ: V-OBJ/p10_ranked, N-OBJ: N-OBJ/p10_ranked}
  rows:
    - [Target only, erk-pado-target-dep, 47.9, 47.4, 49.6]
    - [Selpref only, erk-pado-selpref-only-dep, 54.8, 51.4, 55.0]
    - [M&L, mitchell-lapata-multiply-dep, 50.3, 52.2, 53.4]
    - [SELPREF-POW, erk-pado-dep, 63.1, 55.8, 56.9]

- title: Ranking paraphrases of verbs
  source: Thater, Fürstenau and Pinkal 2010, in Frermann's slides
  corpus: English Gigaword
  note: The published figures are from 162 verb items; ours are from all the verb items.
  at: semeval/{model}/by_pos/verb
  columns: {GAP: gap, p10_ranked: p10_ranked}
  rows:
    - [Random, random, 26.03, 54.25]
    - ["E&P (add, object)", erk-pado-add, 29.93, 66.20]
    - ["E&P (min, subject and object)", erk-pado-min, 32.22, 64.86]
    - [First order contextualised, thater-first-order, 36.09, 59.35]
    - [Second order uncontextualised, thater-second-order, 37.65, 66.32]
    - [Full model, thater, 45.94, 73.11]

- title: Ranking WordNet senses (rho)
  source: Thater, Fürstenau and Pinkal 2010, in Frermann's slides
  corpus: English Gigaword
  digits: 3
  at: senses/models/{model}/alone
  columns: {ask: by_lemma/ask, add: by_lemma/add, win: by_lemma/win, average: published_verbs}
  rows:
    - [Full model, thater, 0.344, 0.256, 0.236, 0.279]
    - [Sense frequency, /senses/frequency, 0.369, 0.164, 0.343, 0.291]
    - [Combined, /senses/models/thater/combined, 0.431, 0.270, 0.381, 0.361]
    - [Raters, /senses/raters, null, null, null, 0.544]
