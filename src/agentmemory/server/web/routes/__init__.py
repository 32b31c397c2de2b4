"""Routes that are not plain operations. Each module offers a `blueprint`."""
