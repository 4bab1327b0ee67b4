# A `pkgs` made from the pinned system, and as awkward as nixpkgs: packages are split into outputs
# and propagate others, each library has a DT_RUNPATH, and Python's lib/ holds no other library.
{
  layers,
  testRun,
  system ? "x86_64-linux",
  config ? { },
  release ? "13.0",
  versions ? { }, # The keys are attributes of `cudaPackages`.
  overlay ? _: { },
}:
let
  mkStdenv = import ./mock-stdenv.nix { inherit layers system; };
  stdenvNoCC = mkStdenv { };
  stdenv = mkStdenv { cc = wrapper; };

  packageWith =
    stdenv: name: outputs: script: attrs:
    stdenv.mkDerivation (
      {
        inherit name;
        # Garbage collection can leave some outputs of an earlier run's package, at which
        # `nix build` stops on Nix 2.8. So each run of the tests has packages of its own.
        inherit testRun;
        __structuredAttrs = true;
        outputs = builtins.filter builtins.isString (builtins.split " " outputs);
        runtimeDirectory = "${layers.python}/lib";
        buildCommand = ''
          source ${./mock-package.sh}
          mkdir -p $out/{lib,include}
          ${script}
          splitOutputs
        '';
      }
      // attrs
    );
  mkPackage = packageWith stdenv;

  # `stdenv.cc.cc` has the run-time libraries, and a compiler that is of no use without its wrapper.
  gcc = packageWith stdenvNoCC "gcc-14" "out lib" ''
    copyLibraries ${layers.python} libgcc_s libgomp libstdc++
    mkdir $out/bin
    for name in cc c++ gcc g++; do
      printf '#!%s\necho "cannot find crt1.o" >&2; exit 1' $builder >$out/bin/$name
    done
    chmod +x $out/bin/*
  '' { };
  wrapper = packageWith stdenvNoCC "gcc-wrapper-14" "out" ''
    mkdir $out/bin
    ln -s ${layers.compilers}/bin/{ar,as,ld,nm,ranlib,strip} $out/bin
    printf '#!%s\ncompilers=%s\n' $builder ${layers.compilers} | cat - ${./mock-cc.sh} >wrapper
    for name in cc c++ gcc g++; do install wrapper $out/bin/$name; done
  '' { passthru.cc = gcc; };

  python312 =
    packageWith stdenvNoCC "python3-3.12" "out"
      ''
        linkInto $out/lib ${layers.python}/lib/python3.12
        linkInto $out/include ${layers.python}/include/python3.12
        install -Dt $out/bin ${layers.python}/bin/python3.12
        cp --remove-destination ${layers.python}/lib/python3.12/lib-dynload/* $out/lib/python3.12/lib-dynload
        # Builds are not to find the layer's other libraries and headers through sysconfig.
        rm $out/lib/python3.12/__pycache__/_sysconfigdata*
        sed -i "s|${layers.python}|$out|g" $out/lib/python3.12/_sysconfigdata*.py
        setRunpath $out/lib $out/bin/python3.12
        setRunpath $runtimeDirectory $out/lib/python3.12/lib-dynload/*
      ''
      {
        passthru = {
          pythonVersion = "3.12";
          libPrefix = "python3.12";
        };
      };

  # libSM's header and its .pc file lead to libICE's, and those to xorgproto's, as the real ones do.
  xorgproto = mkPackage "xorgproto-2024" "out" ''
    echo '#define XPROTO 7' >$out/include/Xproto.h
    mkdir -p $out/share/pkgconfig
    printf 'Name: xproto\nDescription: -\nVersion: 7\n' >$out/share/pkgconfig/xproto.pc
  '' { };
  xLibrary =
    name: soname: required: header: module:
    mkPackage "lib${name}-1" "out dev" ''
      compileLibrary ${soname} 'int ${name}(void) { return 30; }'
      printf '#include <${header}>\nint ${name}(void);\n' >$out/include/${name}.h
      mkdir $out/lib/pkgconfig
      printf 'Name: ${name}\nDescription: -\nVersion: 1\nRequires: ${module}\nLibs: -L%s -l%s\n' \
        $out/lib ${builtins.head (builtins.match "lib(.*)\\.so.*" soname)} >$out/lib/pkgconfig/${name}.pc
    '' { propagatedBuildInputs = [ required ]; };

  openblasWith =
    bits:
    mkPackage "openblas-0.3" "out dev" ''
      compileLibrary libopenblas.so.0 'int integer_bits(void) { return ${toString bits}; }'
    '' { };

  pkgs = {
    inherit stdenv stdenvNoCC python312;
    inherit (layers) patchelf;
    bash = layers.shell;
    coreutils = layers.shell;
    pkg-config = layers.shell;
    cacert = mkPackage "nss-cacert-3" "out" ''
      install -D ${layers.python}/ssl/cacert.pem $out/etc/ssl/certs/ca-bundle.crt
    '' { meta.license.spdxId = "MPL-2.0"; };
    mkShell =
      {
        inputsFrom ? [ ],
        packages ? [ ],
      }:
      stdenv.mkDerivation {
        name = "nix-shell";
        CC = "gcc";
        nativeBuildInputs = packages ++ builtins.concatMap (shell: shell.nativeBuildInputs) inputsFrom;
        shellHook = builtins.concatStringsSep "\n" (builtins.catAttrs "shellHook" inputsFrom);
      };
    tzdata = layers.python;
    emptyDirectory = mkPackage "empty-directory" "out" "" { };
    autoPatchelfHook = "${./mock-hook}";

    zlib = mkPackage "zlib-1" "out dev static" "copyLibraries ${layers.python} libz" { };
    file = mkPackage "file-5" "out dev man" "copyLibraries ${layers.libraries} libmagic" { };
    fribidi = mkPackage "fribidi-1" "out dev" "" { };
    numactl = mkPackage "numactl-2" "out dev man" "" { };
    rdma-core = mkPackage "rdma-core-60" "out dev man" "" { };
    openblas = openblasWith 64;
    openblasCompat = openblasWith 32;
    libice = xLibrary "ice" "libICE.so.6" xorgproto "Xproto.h" "xproto";
    libsm = throw "removed";
    xorg.libSM = xLibrary "sm" "libSM.so.6" pkgs.libice "ice.h" "ice";
    jq = mkPackage "jq-1" "bin dev out" "linkInto $out/bin ${layers.program-jq}/bin/jq" { };
    cargo = mkPackage "cargo-1" "out" "linkInto $out/bin ${layers.program-rust}/bin/cargo" { };
    rustc = mkPackage "rustc-1" "out" "linkInto $out/bin ${layers.program-rust}/bin/rustc" { };
    # Like openssl and curl, libbar has its library in neither its first output nor `dev`.
    libbar = mkPackage "libbar-1" "bin dev out" ''
      compileLibrary libbar.so.1 'int ice(void); int bar(void) { return ice() + 1; }' \
        -L${pkgs.libice}/lib -lICE -Wl,-rpath,${pkgs.libice}/lib
      echo 'int bar(void);' >$out/include/bar.h
    '' { };

    "cudaPackages_${builtins.replaceStrings [ "." ] [ "_" ] release}" = import ./mock-cuda.nix {
      inherit layers config;
      inherit release versions;
      inherit stdenv mkPackage;
    };
  };
in
pkgs // overlay pkgs
