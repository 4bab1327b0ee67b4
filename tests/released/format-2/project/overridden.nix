let
  site = "$out/lib/python3.12/site-packages";
in
(import ./nix/generated).load {
  system = "x86_64-linux";
  # Each later hook edits what the earlier one wrote, so the result shows that both ran, in order.
  overlay = final: prev: {
    pure = prev.pure.overrideAttrs (old: {
      postInstall = "echo version = 8 > ${site}/pure.py";
      postFixup = "sed -i s/8/9/ ${site}/pure.py";
    });
    member = prev.member.overrideAttrs (old: {
      postPatch = "sed -i s/plain/patch/ member.py";
      preBuild = "sed -i s/patch/patched/ member.py";
    });
  };
}
