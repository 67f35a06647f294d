# Ten handwritten digits: 1,797 images of 8 × 8.
name: digits
