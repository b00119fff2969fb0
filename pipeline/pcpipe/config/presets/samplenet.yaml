# Tuned on ModelNet40's validation clouds, where it learns far sooner than the published recipe.
base: snet
neighbours: 16
projection_temperature: 0.1
projection_weight: 0
simplification_weight: 3
