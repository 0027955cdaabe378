from types import SimpleNamespace

MODULES = {"cupyx.cusparse": SimpleNamespace()}
