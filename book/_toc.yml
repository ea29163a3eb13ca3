format: jb-book
root: intro
parts:
  - caption: "Liu et al.: PCA, CMVO and the SVM"
    chapters:
      - file: 01-data
      - file: 02-pca
      - file: 03-svm
      - file: 04-mvo
      - file: 05-cmvo
      - file: 06-pso-ga
      - file: 07-reproducing-liu
  - caption: "Wang: IPSO and the LSSVM"
    chapters:
      - file: 08-lssvm
      - file: 09-ipso
      - file: 10-reproducing-wang
  - caption: Beyond the papers
    chapters:
      - file: 11-what-holds-up
      - file: 12-better-detector
      - file: 13-your-own-data
      - file: 14-why-it-is-fast
      - file: 15-your-own-experiment
  - caption: Reference
    chapters:
      - file: running
      - file: teaching
      - file: glossary
      - file: equations
      - file: errata
      - file: commands
      - file: benchmarks
      - file: api
      - file: contributing
      - file: bibliography
