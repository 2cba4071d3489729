# The interpreter for model steps on NVIDIA GPUs. fairseq imports only up to Python 3.10.
channels:
  - conda-forge
dependencies:
  - python=3.10
  - fairseq=0.12.3
  # The version that the tests run on. A mirror that lacks it must fail here, and not in a training.
  - pytorch 2.10.* cuda12*
  # fairseq still uses np.compat, which NumPy 2 removed.
  - numpy=1.26
  - sacrebleu=2.6.0
  - pip
  - pip:
      - ctranslate2==4.9.4
      - filelock==3.20.0
      - pydantic==2.12.5
      - sacremoses==0.2.0
      - tensorboardX==2.6.5
