project('fastsum', 'c')

python = import('python').find_installation(pure: false)
python.extension_module('_sum', 'sum.c', subdir: 'fastsum', install: true)
python.install_sources('fastsum/__init__.py', subdir: 'fastsum')
