# vocalsift's settings. Any line can be left out, which keeps its default.

seed: 2007                # The random seed of every search and split

# The recordings
corpus:
  path: null              # A folder or a table; null is the built-in synthetic corpus
  format: auto            # Or table, folders, audformat, kaldi, or a known corpus such as emodb
  pattern: null           # A regular expression for file names, whose named groups become columns
  audio: null             # The folder that a table's files are relative to
  table: null             # Which table, sheet or tier, where there are several
  columns: {}             # Which column is which, as in {file: FileName, label: EmoClass, start: null}
  join: []                # More tables, matched on speaker or file
  where: {}               # Keep these rows, as in {language: DK, gender: [F, M]}
  exclude: []             # File names or globs to leave out
  raters: []              # Columns that hold individual listeners' answers
  rename: {}              # Rename or merge labels, as in {anger: angry}, or make them numbers
  channel: null           # Which channel holds the speaker, counted from 1
  turns: null             # Files of turns, or their folder: a row keeps only its speaker's
  exclude_turns: []       # With turns: cut out these speakers' turns instead, as in [interviewer]
  distinct_speakers: false  # True if the same name in another corpus is another person
  name: null              # What the report calls the corpus; null is its folder's name
  labels: null            # Keep only these, after renaming, in this order
  neutral: neutral        # The reference label, which the others are compared with
  rate: null              # 8000 or 16000; null is 16000 unless some file has less
  other_voices: auto      # Remove interviewers from voice measures: auto, keep, or a list of their recordings
  find_copies: true       # Search for duplicate recordings
  allow_confounds: false  # Run even if codec, rate or channels give the label away

corpora: {}               # Several corpora by name, for cross-corpus validation

target: label             # The column to predict; a column of numbers means regression

protocol: paper           # Cross-validation. Or speaker-independent, text-independent, corpus-independent, round-robin, holdout, fixed

as_published: false       # Let selection see the test data in the papers' tables, which then say so

standardise_speakers: false  # Standardise each speaker by their own unlabelled audio: an easier task

enrol: 0                  # Neutral recordings of each speaker to adapt to; they are not scored

# Data augmentation, for acoustic and encoder
augment:
  copies: 2               # Degraded copies of each training utterance; 0 turns them off
  noise: null             # A folder of your own noises; null is synthetic
  rooms: null             # A folder of your own impulse responses; null is synthetic
  telephone: false        # Add a copy at 8 kHz, so that the stored model accepts such audio too

systems: {}               # More systems, as in {ga24: {like: hmm-ga, selection: {m: 24}}}

# Selection of frame features (components) by the separability J1
selection:
  method: ga              # Or forward, backward, exchange, branch-and-bound
  m: 48                   # The number of features that hmm-ga selects
  m_static: 16            # The same for hmm-ga-static, which uses no deltas
  candidates: null        # Only these families or components, as in [teo, d_f0]
  m_sweep: []             # More values of m, for tables/uar_by_m.csv
  ridge: 1.0e-06          # Added to the standardised within-class scatter
  restarts: 4             # Perturbed restarts of exchange

# The genetic algorithm over frame components
ga:
  population: 100         # Individuals
  generations: 300        # Generations
  crossover: 0.7          # Probability for each pair
  mutation: 0.7           # Probability for each individual

# The hidden Markov models
hmm:
  engine: native          # Or pomegranate, which needs that extra
  n_states: 5             # Emitting states
  n_mixtures: 2           # Diagonal Gaussians in each state
  max_iter: 20            # The maximum number of Baum-Welch iterations
  tol: 0.0001             # Stop when the log-likelihood per frame gains less
  variance_floor: 0.01    # As a share of the fold's pooled variance
  starved_below: 0.5      # Reinitialise a mixture component that has fewer frames

# The Bayes classifier and SFFS
bayes:
  compression: log        # Of skewed features; or exponential, none
  kappa: 1.0              # Covariances are (scatter + kappa I) / (n - 1 + kappa)
  max_features: 20        # SFFS stops at this size
  n_repeats: 30           # Inner splits of the criterion
  test_size: 0.3          # The share that each inner split holds out

# The adaptive genetic algorithm of bayes-ga-sffs
adaptive_ga:
  feature_genes: 1        # Features to remove
  utterance_genes: 3      # Training utterances to remove
  adaptive: true          # false keeps both probabilities fixed
  population: 100         # Chromosomes
  generations: 50         # The maximum number of generations
  crossover: 0.5          # Starting and lowest probability
  mutation: 0.01          # Starting and lowest probability
  low_diversity: 0.1      # Below this, both probabilities rise
  high_diversity: 0.95    # Above this, both fall
  factor: 1.5             # By how much they rise or fall

# The classifier of the acoustic and encoder systems
linear:
  penalty: 1.0            # The L2 penalty per feature; more makes the model smoother
  keep_level: false       # Keep loudness as a feature, which suits one fixed microphone and gain
  inner_folds: 5          # Folds of the training speakers that calibrate its probabilities

# The pretrained speech encoder
encoder:
  model: facebook/w2v-bert-2.0  # A hub name such as openai/whisper-small, a local folder, or a list of them
  revision: null          # A commit on the hub; with several models, one for each
  layers: null            # Counted from 1; with several models, a list for each. With null, inner validation chooses
  deviations: true        # Take each layer's standard deviation over time as well as its mean
  device: cpu             # Or cuda, for an NVIDIA GPU
  low_precision: true     # On the cpu, w2v-BERT and Whisper compute in 8 bits, which is over twice as fast

# What report.html and tables/summary.csv compare
report:
  systems: null           # As in [hmm-ga, acoustic, encoder]; null is all but encoder, and none in a lab study
  robustness: null        # Systems to test on degraded audio; null takes acoustic and encoder
  groups: null            # Columns to break results down by; null takes gender, sex, language, corpus
  seeds: 3                # The number of random seeds for each system that uses random numbers

# What a lab study tests
lab:
  group: null             # The column of the groups to compare; null takes group, arm or treatment
  covariates: []          # Columns of numbers, such as cortisol, to correlate with the changes
  primary: [arousal, f0_mean]  # The measures that you chose beforehand; the rest are exploratory

# The sizes of the cross-validation
folds:
  max_groups: 24          # Up to this many speakers or texts are left out one at a time
  n_folds: 5              # The number of folds when there are more
  n_repeats: 30           # The number of random splits under holdout
  test_size: 0.3          # The share of utterances in each test set under holdout

emphasis: 0.97            # The pre-emphasis coefficient

# Cleaning, pitch tracking and segmentation
voicing:
  clean: true             # Remove DC offset, mains hum and clicks first, which neither paper does
  f0_min: 60.0            # The lowest pitch, in Hz
  f0_max: 1500.0          # The highest pitch, in Hz; even screams stay under the default
  threshold: 0.5          # The correlation above which a frame is periodic
  persistence: 0.6        # The correlation that a high pitch must keep over several periods, to rule out a ringing formant
  range_db: 30.0          # Voiced frames are within this many dB of their phrase's loudest
  min_run: 3              # Voiced runs of fewer frames are dropped
  min_frames: 5           # With fewer voiced frames, all loud ones are used instead
  pause: 0.25             # Seconds of pause that end a phrase
  margin: 0.0             # Seconds before and after a phrase that count as part of it

# Slopes and plateaux of the 90 utterance features
contours:
  smoothing: 5            # Frames in the moving average; an odd number
  pitch_slope: 10.0       # Semitones a second above which pitch rises or falls
  energy_slope: 50.0      # dB a second above which energy rises or falls

shard_minutes: 60.0       # The most minutes of audio in an extraction job. It changes no result

# The built-in corpus
synthetic:
  seed: 1997              # The random seed of the voices
  speakers: 9             # In the simulated domain
  repetitions: 2          # Of each word in each style
  test_words: 15          # Words beside the six training words
  actual_speakers: 7      # In the actual domain
  train_models: false     # Allow models/ to be trained on it. Any other change here allows it too
