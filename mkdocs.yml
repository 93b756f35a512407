site_name: clhui-frames
site_description: Which products and categories earn the most when bought together?
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the web

nav:
  - index.md
  - exports.md
  - shapes.md
  - inputs.md
  - baskets.md
  - mining.md
  - groups.md
  - measures.md
  - bundles.md
  - follow-ups.md
  - plans.md
  - page.md
  - files.md
  - stores.md
  - recipes.md
  - dask.md
  - api.md
  - algorithms.md
  - performance.md
  - changelog.md
  - development.md

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.snippets:
      check_paths: true
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            force_inspection: true  # the keywords join each signature at import
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_overloads: false
            separate_signature: true
            heading_level: 3
            filters: ["!^_"]
            docstring_options:
              warn_missing_types: false
