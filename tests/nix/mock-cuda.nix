# A `cudaPackages` with the pinned toolkit's files, in the outputs that nixpkgs has them in.
{
  layers,
  config,
  release,
  versions,
  stdenv,
  mkPackage,
}:
let
  cudaPackage =
    pname: outputs: script: attrs:
    let
      version = versions.${pname} or "0-unsupported";
      isAllowed = config.allowUnfreePredicate or (_: config.allowUnfree or false);
    in
    mkPackage "cuda${release}-${pname}-${version}" outputs script (
      attrs
      // {
        inherit pname version;
        meta.unfree = true;
        meta.available = isAllowed { inherit pname; };
      }
    );

  # The tests only evaluate a component that the pinned toolkit lacks.
  component =
    pname: name:
    let
      layer = layers.${name} or layers.libc;
    in
    cudaPackage pname "out dev include lib static stubs" ''
      linkInto $out/lib ${layer}/lib/*.so*
      linkInto $out/include ${layer}/include/*
      ar rc $out/lib/${pname}_static.a
    '' { };
in
builtins.mapAttrs component {
  cuda_cupti = "cuda-cupti";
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
}
// {
  cudaMajorMinorVersion = release;
  backendStdenv = stdenv;

  # nixpkgs 25.05 splits the runtime in this way, and later releases keep it in one output.
  cuda_cudart = cudaPackage "cuda_cudart" "out dev lib static stubs" ''
    copyLibraries ${layers.cuda-runtime} libcudart
    ln -s libcudart.so.13 $out/lib/libcudart.so
    linkInto $out/lib ${layers.cuda-runtime}/lib/*.a
    linkInto $out/lib/stubs ${layers.cuda-toolkit}/lib64/stubs/libcuda.so
    ln -s libcuda.so $out/lib/stubs/libcuda.so.1
    linkInto $out/include ${layers.cuda-runtime}/include/*.h*
  '' { propagatedBuildOutputs = [ "static" ]; };

  cuda_nvcc = cudaPackage "cuda_nvcc" "out" ''
    linkInto $out ${layers.cuda-toolkit}/{bin,nvvm}
    linkInto $out/include ${layers.cuda-toolkit}/include/crt
  '' { };

  cuda_cccl = cudaPackage "cuda_cccl" "out" ''
    linkInto $out/include ${layers.cuda-toolkit}/include/cccl/*
    ln -s . $out/include/cccl
  '' { };

  nccl = cudaPackage "nccl" "out dev static" ''
    compileLibrary libnccl.so.2 'int ncclGetVersion(void) { return 22809; }'
    echo 'int ncclGetVersion(void);' >$out/include/nccl.h
    ar rc $out/lib/libnccl_static.a
  '' { };
}
