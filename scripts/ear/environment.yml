dependencies:
  - python=3.12
  - pip
  # Only to convert Whisper's published weights for faster-whisper.
  - pytorch-cpu=2
  - transformers=4
