# Your own torch.nn.Module, called with n_inputs, n_outputs and the args.
name: module
_target_: null # as my_file.MyNetwork
args: {}
