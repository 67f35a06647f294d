# Benign or malignant, from cell nuclei: 569 rows, 30 inputs.
name: breast_cancer
drop: []
