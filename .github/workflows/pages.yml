name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write  # to push the branch generated-course
  pages: write
  id-token: write

concurrency: pages

env:
  # Turns on the site's repository link and its Colab and Binder buttons.
  SWARMSVM_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - name: Install TeX
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends latexmk texlive-xetex \
            texlive-latex-extra texlive-fonts-recommended fonts-freefont-otf tex-gyre
      # The stored outputs are those of the real data at the full protocol.
      - run: make pdf
      - run: make html
      - run: .venv/bin/python -m pytest -m site tests/book/test_site.py
      # Colab and Binder open only files in a repository. The branch is replaced every time.
      - name: Push the course to its branch
        run: |
          unzip -q _build/html/downloads/swarmsvm-course.zip -d "$RUNNER_TEMP"
          course="$RUNNER_TEMP/swarmsvm-course"
          # Colab opens one file at a time, so these copies link to the site.
          cp _build/html/downloads/*.ipynb "$course"
          export GIT_INDEX_FILE="$RUNNER_TEMP/course-index"
          git --work-tree="$course" add --all
          commit=$(git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR@users.noreply.github.com" \
            commit-tree "$(git write-tree)" -m "Generate the course from $GITHUB_SHA")
          git push --force origin "$commit:refs/heads/generated-course"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
      - id: deploy
        uses: actions/deploy-pages@v4
