from glasswood.cli import options


def show(model: options.ModelFile, as_json: options.Json = False) -> None:
    """Print a saved model."""
    import glasswood as gw

    loaded = gw.load(model)
    if as_json:
        options.print_json(loaded.to_dict())
    else:
        print(loaded.describe())
