"""Import `tf` from here: this loads TensorFlow quietly and for the CPU alone."""

import os

if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "0":  # Importing JAX has set it to 1.
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("NO_GCE_CHECK", "true")

import tensorflow as tf

# The accelerators and their memory belong to JAX.
tf.config.set_visible_devices([], "GPU")
