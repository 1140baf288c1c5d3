"""Annotations are evaluated when first read, so importing a module does not show that they can be."""

import importlib
import inspect
import pkgutil

import glasswood as gw


def annotated(module):
    """The functions, classes and methods that the module defines."""
    for value in vars(module).values():
        if getattr(value, "__module__", None) != module.__name__:
            continue
        if inspect.isfunction(value):
            yield value
        elif inspect.isclass(value):
            yield value
            methods = (getattr(each, "__func__", each) for each in vars(value).values())
            yield from filter(inspect.isfunction, methods)


def test_every_annotation_can_be_read():
    names = [each.name for each in pkgutil.walk_packages(gw.__path__, "glasswood.")]
    names.remove("glasswood.__main__")
    found = [each for name in names for each in annotated(importlib.import_module(name))]
    unreadable = []
    for each in found:
        try:
            inspect.get_annotations(each)
        except NameError as error:
            unreadable.append(f"{each.__module__}.{each.__qualname__}: {error}")
    assert gw.learner in found
    assert not unreadable
