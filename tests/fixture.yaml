# A small setting of the built-in corpus and of every search, which runs the whole workflow quickly.
synthetic: {speakers: 3, repetitions: 1, test_words: 2, actual_speakers: 2}
selection: {m: 12, m_static: 6}
ga: {population: 20, generations: 15}
hmm: {max_iter: 5}
bayes: {max_features: 5, n_repeats: 4}
adaptive_ga: {population: 20, generations: 5}
folds: {n_repeats: 3}
augment: {copies: 1}
report: {seeds: 2}
