# A small convolutional network, for digits or an .npz of images.
name: cnn
_target_: regexp.networks.cnn.small_cnn
args:
  channels: [8, 16] # one 3 × 3 convolution of stride 2 for each
  shape: null # [channels, height, width]; by default the data's
