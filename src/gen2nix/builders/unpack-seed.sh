# Unpacks the conda package $src into the tree that `update` would have put into the store.
mkdir tree
bsdtar -xOf "$src" 'pkg-*' | bsdtar -xf - -C tree
shopt -s dotglob
top=(tree/*)
if [ ${#top[@]} != 1 ] || [ ! -d "${top[0]}" ]; then top=(tree); fi
for name in $leftOut; do
  find "${top[0]}" -mindepth 1 -name "$name" -prune -exec rm -rf {} +
done
cp -R "${top[0]}" "$out"
