# BENCHMETRY_PROJECT names the project folder. The default is the current folder.
load_from:
  - python_module:
      module_name: benchmetry.pipelines.definitions
      location_name: benchmetry
