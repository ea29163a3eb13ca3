title: Swarm-tuned kernel machines for intrusion detection
author: The swarmsvm authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [downloads]

# The build executes the chapters itself, before Sphinx starts.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, attrs_block, colon_fence, deflist, dollarmath]

html:
  use_multitoc_numbering: false
  extra_footer: Text under CC BY 4.0, code under the MIT licence.

latex:
  use_jupyterbook_latex: false
  latex_engine: xelatex
  latex_documents:
    targetname: swarmsvm.tex

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx_exercise
    - sphinx_proof
    - sphinx-mathjax-offline
    - book.extension
  recursive_update: true
  config:
    myst_heading_anchors: 3
    myst_ref_domains: [std]  # or "#liu" could also mean the module of that name
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    autodoc_member_order: bysource
    autodoc_typehints: none
    autodoc_preserve_defaults: true
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_rtype: false
    default_role: literal
    smartquotes_action: qe  # quotes and ellipses, but not dashes: --help stays as typed
    templates_path: [_templates]
    html_copy_source: false
    copybutton_prompt_text: '>>> ?|\.\.\.(?: |$)'
    copybutton_prompt_is_regexp: true
    # Types in docstrings are prose ("array of shape (n, d)"), not references.
    nitpick_ignore_regex: [["py:(class|obj|exc)", ".*"]]
    latex_use_xindy: false
    latex_domain_indices: false
    latex_table_style: [booktabs]
    latex_additional_files: [_templates/paper.sty]
    latex_elements:
      papersize: a4paper
      pointsize: 10pt
      extraclassoptions: openany,oneside
      fncychap: ""
      printindex: ""
      preamble: \usepackage{paper}
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: []
      use_fullscreen_button: false
      use_download_button: false  # book.extension adds its own
