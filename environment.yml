# From the top of the checkout: conda env create --file environment.yml
name: swarmsvm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - dask
  - hatchling>=1.27
  - ipywidgets
  - joblib>=1.4
  - jupyter-book=1.0.4.post1
  - jupyterlab>=4.6,<4.8
  - matplotlib>=3.9
  - nbclient
  - numba>=0.61
  - numpy>=2.0.2
  - pandas>=2.2.2
  - pooch>=1.8
  - pytest
  - python-build
  - scikit-learn>=1.6.1
  - scipy>=1.15
  - seaborn>=0.13.2
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip
  - pip:
      - jupyterlab-myst==2.7.0
      - sphinx-exercise==1.2.1
      - sphinx-mathjax-offline
      - sphinx-proof==0.4.1
      - --editable .
