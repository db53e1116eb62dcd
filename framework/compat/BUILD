# The label that the manual gives for ops that were written for TensorFlow.
alias(
    name = "compat",
    actual = "//framework/compat/tensorflow",
    visibility = ["//visibility:public"],
)
