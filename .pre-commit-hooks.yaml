- id: reticle-gate
  name: reticle gate
  description: Each changed line must have run in a flow that passes.
  entry: reticle gate
  language: system
  pass_filenames: false
  always_run: true
