# Gates a patch to LLVM against its base. Copy it to .github/workflows/.
# The runner is a machine of your own with payoff, CMake, Ninja, ccache and gh. Do not let forks use it.
name: payoff
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  gate:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    env:
      PAYOFF_URL: ${{ vars.PAYOFF_URL }}
    steps:
      # The merge of the patch into its branch, with both parents.
      - uses: actions/checkout@v4
        with:
          path: head
          fetch-depth: 2
      # The event's own base can lag behind the merge, which would blame the patch for others' commits.
      - name: Find what the patch was merged into
        id: parent
        run: |
          commit=$(git -C head rev-parse --verify 'HEAD^1')
          echo "commit=$commit" >>"$GITHUB_OUTPUT"
      - uses: actions/checkout@v4
        with:
          ref: ${{ steps.parent.outputs.commit }}
          path: base

      - name: Build both compilers
        run: |
          for side in base head; do
            cmake -G Ninja -S "$side/llvm" -B "$side/build" -DCMAKE_BUILD_TYPE=Release \
              -DLLVM_ENABLE_PROJECTS=clang -DLLVM_CCACHE_BUILD=ON
            ninja -C "$side/build" clang
          done

      # The sweep's variants say toolchain = "../../base/build" and toolchain = "../build".
      - name: Measure and judge
        env:
          PAYOFF_TOKEN: ${{ secrets.PAYOFF_TOKEN }}
        run: |
          sweep=$(payoff submit head/perf/sweep.toml)
          # Exit 1 means a wrong or failed comparison, which is for the gate to judge.
          payoff watch "$sweep" || test $? -eq 1
          payoff gate "$sweep" --rules head/perf/gate.toml --top-up --format markdown >gate.md

      - name: Post the judgement
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$PULL_REQUEST" --body-file gate.md
