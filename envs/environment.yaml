# micromamba create -f envs/environment.yaml && micromamba activate vocalsift && pip install .
name: vocalsift
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - click>=8.2
  - filelock>=3.13
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - pyarrow>=16
  - pydantic>=2.8
  - pysoundfile>=0.13
  - pyyaml>=6
  - scikit-learn>=1.6
  - scipy>=1.13
  - soxr-python>=0.5
  - tqdm>=4.66
  - pip
  # conda-forge has neither of these.
  - pip:
      - python_speech_features>=0.6
      - snakemake>=9.27,<10
