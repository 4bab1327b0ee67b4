# A `pkgs` made from the pinned system, with just what the nixpkgs system asks of nixpkgs.
{
  layers,
  system ? "x86_64-linux",
  config ? { },
  release ? "13.0",
  versions ? { }, # of CUDA packages, by attribute
  overlay ? _: { },
}:
let
  bash = layers.shell;

  overridable =
    make: attrs:
    make attrs
    // attrs.passthru or { }
    // {
      inherit (attrs) pname version;
      overrideAttrs = change: overridable make (attrs // change attrs);
    };
  mkDerivation = overridable (
    attrs:
    derivation (
      removeAttrs attrs [ "passthru" ]
      // (if attrs.__structuredAttrs or false then { } else attrs.env or { })
      // {
        name = attrs.name or "${attrs.pname}-${attrs.version}";
        inherit system;
        builder = "${bash}/bin/bash";
        args = [ ./stand-in-setup.sh ];
        outputs = [ "out" ];
        initialPath = "${bash}/bin:${layers.patchelf}/bin";
        dynamicLinker = "${layers.libc}/lib/ld-linux-x86-64.so.2";
        libcFolder = "${layers.libc}/lib";
        env = if attrs.__structuredAttrs or false then attrs.env or { } else "";
      }
    )
  );
  stdenv = {
    inherit mkDerivation;
    hostPlatform = { inherit system; };
    cc = layers.compilers // {
      cc = layers.python;
    };
  };

  cudaPackage =
    pname: layer:
    let
      version = versions.${pname} or "0-unsupported";
    in
    {
      inherit pname version;
      name = "${pname}-${version}";
      outputs = [
        "out"
        "lib"
      ];
      out = layers.${layer} or layers.python;
      lib = layers.${layer} or layers.python;
      meta.unfree = true;
      meta.available = (config.allowUnfreePredicate or (_: config.allowUnfree or false)) {
        inherit pname;
      };
    };

  pkgs = {
    inherit stdenv bash;
    inherit (layers) patchelf;
    stdenvNoCC = stdenv;
    coreutils = bash;
    autoPatchelfHook = "${./stand-in-hook}";
    python312 = layers.python // {
      pythonVersion = "3.12";
    };
    zlib = layers.python;
    cacert = layers.python;
    file = layers.libraries;
    numactl = layers.libraries;
    libsm = throw "removed";
    xorg.libSM = layers.libraries;
    "cudaPackages_${builtins.replaceStrings [ "." ] [ "_" ] release}" =
      builtins.mapAttrs cudaPackage {
        cuda_cccl = "cuda-runtime";
        cuda_cudart = "cuda-runtime";
        cuda_cupti = "cuda-cupti";
        cuda_nvcc = "cuda-toolkit";
        cuda_nvrtc = "cuda-nvrtc";
        cuda_nvtx = "nvtx";
        cudnn = "cudnn";
        libcublas = "cublas";
        libcufft = "cufft";
        libcufile = "cufile";
        libcurand = "curand";
        libcusolver = "cusolver";
        libcusparse = "cusparse";
        libcusparse_lt = "cusparselt";
        libnvjitlink = "nvjitlink";
        libnvshmem = "nvshmem";
        nccl = "nccl";
      }
      // {
        cudaMajorMinorVersion = release;
        backendStdenv = stdenv;
      };
  };
in
pkgs // overlay pkgs
