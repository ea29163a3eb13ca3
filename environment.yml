# From the top of the checkout: conda env create --file environment.yml
name: swarmsvm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
