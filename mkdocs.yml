# The manual's site, which ./dev docs builds. Every page in docs/ must be in `nav`.
site_name: OpForge
site_dir: dist/docs
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /repository/

nav:
  - Overview: index.md
  - Tutorials:
      - Fuse a PyTorch layer: tutorial.md
      - Write an op: writing-ops.md
  - How-to guides:
      - Write:
          - Gradients: gradients.md
          - Optional, in-place and strided arguments: arguments.md
          - Fast kernels: fast-kernels.md
          - GPUs and other devices: devices.md
          - Porting: porting.md
          - PyTorch's C++ extensions: torch-extensions.md
          - Checking an op: checking.md
          - Building and debugging: building.md
      - Use in a framework:
          - PyTorch: pytorch.md
          - JAX: jax.md
          - ONNX Runtime: onnxruntime.md
          - TensorFlow: tensorflow.md
      - Run graphs:
          - Trained models: models.md
          - SavedModels: saved-models.md
          - Training: training.md
          - Clusters: cluster.md
          - RDMA: rdma.md
          - Older Linux and Arm: platforms.md
          - The static library: static-library.md
  - Reference:
      - Functions: functions.md
      - Op specs: specs.md
      - The command: command.md
      - Python: python.md
      - C++ and C: cpp.md
      - Go: go.md
      - Java: java.md
      - Headers: reference/index.html
      - Standard ops: standard-ops.md
      - File formats: files.md
      - Limits: limits.md
      - Changelog: repository/CHANGELOG.md
  - Explanation:
      - Performance: performance.md
      - Loading plugins: loading.md
      - Compatibility: compatibility.md
      - Architecture: architecture.md
      - Contributing: repository/CONTRIBUTING.md

theme:
  name: material
  font: false # The theme would otherwise load its fonts from Google.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search:
      # Names such as opforge.torch.load and math::exp are found by each of their parts.
      separator: '[\s\-.,:;/()\[\]<>=`"]+'

hooks:
  - tools/site/repository_pages.py
  - tools/site/header_reference.py
