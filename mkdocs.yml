# The manual as a site. scripts/build-docs builds it. It must request nothing from the network.
site_name: gpuprof
site_dir: build/site
hooks: [docs/site/hooks.py]
exclude_docs: |
  /site/*
  !/site/style.css

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  icon: { logo: material/chart-timeline }
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }
plugins: [search, offline]
extra:
  generator: false
  # The search needs this in a page that is opened as a file. By default it comes from a CDN.
  polyfills: [assets/iframe-worker.js]
extra_css: [site/style.css]

markdown_extensions:
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.superfences

nav:
  - Start:
      - Overview: index.md
      - install.md
      - C++ tutorial: tutorials/cpp.md
      - PyTorch tutorial: tutorials/pytorch.md
      - PyOpenCL tutorial: tutorials/pyopencl.md
  - Record a profile:
      - run.md
      - From C++: api.md
      - From C: c-api.md
      - From Python: python.md
      - From Julia: julia.md
      - scopes.md
      - long-runs.md
      - always-on.md
      - importing.md
  - Find the bottleneck:
      - reports.md
      - why-slow.md
      - stacks.md
      - source-lines.md
      - collectives.md
      - roofline.md
      - counters.md
      - html-report.md
      - vscode.md
      - exports.md
  - Prevent regressions:
      - assertions.md
      - benchmarks.md
      - diff.md
  - Your GPU API:
      - cuda.md
      - opencl.md
      - rocm.md
      - other-apis.md
  - Look it up:
      - C and C++ reference: reference/index.html
      - options.md
      - diagnostics.md
      - performance.md
      - file-format.md
      - CHANGELOG.md
  - Work on gpuprof:
      - building.md
      - architecture.md
      - extending.md
