(import ./nix/generated).load {
  system = "x86_64-linux";
  overlay = final: prev: {
    pure = prev.pure.overrideAttrs (old: {
      postInstall = "echo version = 9 > $out/lib/python3.12/site-packages/pure.py";
    });
    member = prev.member.overrideAttrs (old: {
      postPatch = "test -f member.py; echo 'text = \"patched\"' > member.py";
    });
  };
}
