"""Where the files are: paths, folders of parts and MLflow runs."""
