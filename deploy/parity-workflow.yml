# A GitHub Actions workflow that fails a pull request if Tandem's paths disagree on its definition.
# Copy it to .github/workflows/ in the repository that has your tandem.yaml, and set the repository
# variable TANDEM_REPOSITORY to the owner/name of the Tandem checkout to build.
name: Feature parity

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  PROJECT: . # the directory with tandem.yaml

jobs:
  parity:
    runs-on: ubuntu-latest
    container: maven:3-eclipse-temurin-25
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          path: features
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TANDEM_REPOSITORY }}
          path: tandem
      - uses: actions/cache@v4
        with:
          path: /root/.m2/repository
          key: tandem-${{ hashFiles('tandem/**/pom.xml') }}
      - name: Compare the paths on generated events
        run: tandem/tandem parity -C "features/$PROJECT" --generate --seed "$GITHUB_RUN_NUMBER" --reports reports
      - name: Keep the reports and the example that repeats a divergence
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: parity
          path: reports
