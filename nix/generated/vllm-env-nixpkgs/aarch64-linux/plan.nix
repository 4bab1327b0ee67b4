# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
{
  format = 3;
  pname = "vllm-env";
  version = "0.1.0";
  system = "nixpkgs";
  platform = "aarch64-linux";
  python = "3.12";
  cuda = "13.0";
  jit = true;
  imports = [
    "flashinfer"
    "vllm"
  ];
  scripts = [ ];
  project = "envs/vllm";
  image = {
    capabilities = [ "video" ];
  };
  gpus = [ ];
  architectures = { };
  toolkit = [
    [ "cuda_nvcc" ]
    [ "cuda_crt" ]
    [ "libnvvm" ]
    [ "libnvptxcompiler" ]
    [
      "cccl"
      "cuda_cccl"
    ]
    [ "cuda_cuobjdump" ]
    [ "cuda_nvdisasm" ]
    [ "cuda_profiler_api" ]
    [ "cuda_nvml_dev" ]
    [ "cuda_cudart" ]
    [ "libcublas" ]
    [ "libcufft" ]
    [ "libcufile" ]
    [ "libcurand" ]
    [ "libcusolver" ]
    [ "libcusparse" ]
    [ "libnvjitlink" ]
    [ "cuda_nvtx" ]
    [ "cuda_cupti" ]
    [ "cuda_nvrtc" ]
  ];
  systemLibraries = {
    "libfribidi.so.0" = {
      attrs = [ "fribidi" ];
    };
    "libgcc_s.so.1" = {
      attrs = [ "stdenv.cc.cc" ];
    };
    "libgomp.so.1.0.0" = {
      attrs = [ "stdenv.cc.cc" ];
    };
    "libibverbs.so.1" = {
      attrs = [ "rdma-core" ];
    };
    "libmlx5.so.1" = {
      attrs = [ "rdma-core" ];
    };
    "libnuma.so.1" = {
      attrs = [ "numactl" ];
    };
    "libpython3.12.so.1.0" = {
      python = true;
    };
    "libstdc++.so.6" = {
      attrs = [ "stdenv.cc.cc" ];
    };
    "libz.so.1" = {
      attrs = [ "zlib" ];
    };
  };
  tools = {
    installer = {
      wheel = "installer-1.1.0-py3-none-any.whl";
      sha256 = "f55f5728ff61d3dd54dbc5a397cf3f7307cb64b180c20b72afbebf01c9e2c8a0";
    };
    isal = {
      wheel = "isal-1.9.1-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "640565f20d258b2d04134e11ffd0da3f57bce62aa1ba87b45176186c6d61e57f";
    };
    pyelftools = {
      wheel = "pyelftools-0.33-py3-none-any.whl";
      sha256 = "f215ad5f47d3f1373a21496a6c9e0707c622840d0622f23ff7ce08678b020036";
    };
    pyproject-hooks = {
      wheel = "pyproject_hooks-1.3.3-py3-none-any.whl";
      sha256 = "5fc53fdac9f7bd63fbcdc868fb5f90b4784d78a53a3d3388cd738b807441a20b";
    };
  };
  uv = "uv-0.13.15";
  packages = {
    agent-detector = {
      version = "2.0.0";
      wheel = "agent_detector-2.0.0-py3-none-any.whl";
      sha256 = "22c6a1c9c23894a12f55aea625f060b8d3330fba774de72d02d5442bb580417f";
    };
    aiohappyeyeballs = {
      version = "2.7.1";
      wheel = "aiohappyeyeballs-2.7.1-py3-none-any.whl";
      sha256 = "9243213661e29250eb41368e5daa826fc017156c3b8a11440826b2e3ed376472";
    };
    aiohttp = {
      version = "3.14.5";
      wheel = "aiohttp-3.14.5-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "abfda5cb094a829f7bc25216a32f7db2e85cc65bd59910f8e7b40b3d9b224764";
      megabytes = 4;
    };
    aiosignal = {
      version = "1.4.0";
      wheel = "aiosignal-1.4.0-py3-none-any.whl";
      sha256 = "053243f8b92b990551949e63930a839ff0cf0b0ebbe0597b0f3fb19e1a0fe82e";
    };
    annotated-doc = {
      version = "0.0.7";
      wheel = "annotated_doc-0.0.7-py3-none-any.whl";
      sha256 = "6bc31bbbec6dfaaedc1676dbc11dbda96fe22a2b5c400e9ebad113fec44a9dc6";
    };
    annotated-types = {
      version = "0.8.0";
      wheel = "annotated_types-0.8.0-py3-none-any.whl";
      sha256 = "f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0";
    };
    anthropic = {
      version = "2.25.0";
      wheel = "anthropic-2.25.0-py3-none-any.whl";
      sha256 = "59470fb899e8312fccb0b63314d97787f8b5ac2b2298cf4c8c21afd29a010f2e";
      megabytes = 8;
    };
    anyio = {
      version = "4.16.0";
      wheel = "anyio-4.16.0-py3-none-any.whl";
      sha256 = "c66ae634e0b8228396b801741beb3294326d4b6102f7bba4041c0dfb58c29026";
    };
    apache-tvm-ffi = {
      version = "0.1.9";
      wheel = "apache_tvm_ffi-0.1.9-cp312-abi3-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "87cacce81df55685fc6a76e1e3c5db1200e85e87bf5974b692c59d131b7bc622";
      megabytes = 4;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      atRunTime = {
        caches = {
          TVM_FFI_CACHE_DIR = "tvm-ffi";
        };
      };
    };
    astor = {
      version = "0.8.1";
      wheel = "astor-0.8.1-py2.py3-none-any.whl";
      sha256 = "070a54e890cefb5b3739d19f30f5a5ec840ffc9c50ffa7d23cc9fc1a38ebbfc5";
    };
    attrs = {
      version = "26.1.0";
      wheel = "attrs-26.1.0-py3-none-any.whl";
      sha256 = "c647aa4a12dfbad9333ca4e71fe62ddc36f4e63b2d260a37a8b83d2f043ac309";
    };
    blake3 = {
      version = "1.0.12";
      wheel = "blake3-1.0.12-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "2e616b75bc8d4baf7116fc5bc4217d1511b74cf37d1e60ada8ec06c855bd1ad3";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    cachetools = {
      version = "8.0.5";
      wheel = "cachetools-8.0.5-py3-none-any.whl";
      sha256 = "bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6";
    };
    cbor2 = {
      version = "6.3.0";
      wheel = "cbor2-6.3.0-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "ddeafc6f7f61cca8f276c7e3d9b5631a14f70f476ca9d03d099fd70021721c7f";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    certifi = {
      version = "2026.10.19.post1";
      wheel = "certifi-2026.10.19.post1-py3-none-any.whl";
      sha256 = "1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2";
    };
    cffi = {
      version = "2.1.1";
      wheel = "cffi-2.1.1-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "68e62fe11f30d5ca8289242866f0a5291402d8529ca2178ab8afc5c9694ae890";
    };
    charset-normalizer = {
      version = "3.5.3";
      wheel = "charset_normalizer-3.5.3-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "70f65dd0c2ed79ea2d9776096e9c7d25e398c2c03eb31877753598d201d91784";
    };
    click = {
      version = "8.5.1";
      wheel = "click-8.5.1-py3-none-any.whl";
      sha256 = "8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37";
    };
    cloudpickle = {
      version = "3.1.3";
      wheel = "cloudpickle-3.1.3-py3-none-any.whl";
      sha256 = "1654f4f18e416447210a63c5c25a135d65a292156aa5fa519dfa4baf7726dddb";
    };
    compressed-tensors = {
      version = "0.17.0";
      wheel = "compressed_tensors-0.17.0-py3-none-any.whl";
      sha256 = "4a1b89b508f7efb8ffb4eee8a6e69e0452d9b080cae130146025c64fbe9fa9aa";
    };
    cryptography = {
      version = "51.0.1";
      wheel = "cryptography-51.0.1-cp311-abi3-manylinux_2_34_aarch64.whl";
      sha256 = "5aab91224c3816f77309554a2ffa0d00df12c335fee028e17d448678a2bd71c3";
      megabytes = 8;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    cuda-bindings = {
      version = "13.5.1";
      wheel = "cuda_bindings-13.5.1-cp312-cp312-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "956b02834f51bbc18149f1b064ec494027bd30af164cbedcb2f836958ef36ddc";
      megabytes = 32;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    cuda-core = {
      version = "1.3.1";
      wheel = "cuda_core-1.3.1-cp312-cp312-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "7461cd981e1ac4f942f15560a79f74a1320957e3d052a499fa931a662826d643";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    cuda-pathfinder = {
      version = "1.10.2";
      wheel = "cuda_pathfinder-1.10.2-py3-none-any.whl";
      sha256 = "8852df4715c81592b3eda8aa51dc5c1303116507eda5f4e0250305628ae8c8af";
    };
    cuda-python = {
      version = "13.5.1";
      wheel = "cuda_python-13.5.1-py3-none-any.whl";
      sha256 = "daa778797f40ecaf4a311dabbf989bceb3e11a2da656ef99f4e857c4d636d9fa";
    };
    cuda-tile = {
      version = "1.3.0";
      wheel = "cuda_tile-1.3.0-cp312-cp312-manylinux2014_aarch64.whl";
      sha256 = "375316b64c51ee7cfadb2f170a30c1547bc41eb39f1e233a6556713857d2e81f";
      systemLibraries = [ "libpython3.12.so.1.0" ];
      driver = true;
    };
    cuda-toolkit = {
      version = "13.0.2";
      wheel = "cuda_toolkit-13.0.2-py2.py3-none-any.whl";
      sha256 = "b198824cf2f54003f50d64ada3a0f184b42ca0846c1c94192fa269ecd97a66eb";
    };
    depyf = {
      version = "0.20.0";
      wheel = "depyf-0.20.0-py3-none-any.whl";
      sha256 = "d31effad4261cebecb58955d832e448ace88f432328f95f82fd99c30fd9308d4";
    };
    detect-installer = {
      version = "0.2.1";
      wheel = "detect_installer-0.2.1-py3-none-any.whl";
      sha256 = "87e2ce7d05cb108b178f8e45bb80d3d88c0cb4b397983345c18ad6562e02e620";
    };
    dill = {
      version = "0.4.1";
      wheel = "dill-0.4.1-py3-none-any.whl";
      sha256 = "1e1ce33e978ae97fcfcff5638477032b801c46c7c65cf717f95fbc2248f79a9d";
    };
    diskcache = {
      version = "5.6.3";
      wheel = "diskcache-5.6.3-py3-none-any.whl";
      sha256 = "5e31b2d5fbad117cc363ebaf6b689474db18a1f6438bc82358b024abd4c2ca19";
    };
    dnspython = {
      version = "2.9.2";
      wheel = "dnspython-2.9.2-py3-none-any.whl";
      sha256 = "af15f7d385a6ae2fb35a796fde2138004c8c42c7389090e2addc83e3b3340fd8";
    };
    docstring-parser = {
      version = "0.18.0";
      wheel = "docstring_parser-0.18.0-py3-none-any.whl";
      sha256 = "b3fcbed555c47d8479be0796ef7e19c2670d428d72e96da63f3a40122860374b";
    };
    einops = {
      version = "0.8.2";
      wheel = "einops-0.8.2-py3-none-any.whl";
      sha256 = "54058201ac7087911181bfec4af6091bb59380360f069276601256a76af08193";
    };
    email-validator = {
      version = "2.4.0";
      wheel = "email_validator-2.4.0-py3-none-any.whl";
      sha256 = "4454e41c4e1c6b6caee34a1dc71d5e736791562be8fd179b02e298f796522684";
    };
    fastapi = {
      version = "0.136.3";
      wheel = "fastapi-0.136.3-py3-none-any.whl";
      sha256 = "3d2a69bdf04b7e9f3afa292c3bc7a98816bbfafa10bc9b45f3f3700d2f761620";
    };
    fastapi-cli = {
      version = "0.0.34";
      wheel = "fastapi_cli-0.0.34-py3-none-any.whl";
      sha256 = "4a1185b66308c7543e98957426a8ecd205d58853514cb9a68c78066f2e6e467b";
    };
    fastapi-cloud-cli = {
      version = "0.29.3";
      wheel = "fastapi_cloud_cli-0.29.3-py3-none-any.whl";
      sha256 = "0e0f431db0a78a92412f821616eb84324cc1da06b1510292327523e8fe4a7c79";
    };
    fastar = {
      version = "0.12.0";
      wheel = "fastar-0.12.0-cp312-cp312-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "76115050e8f076fb96f1aa7662dc502b5232d21b610aec08035957a93a830cb1";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    fastsafetensors = {
      version = "0.5.0";
      wheel = "fastsafetensors-0.5.0-cp312-cp312-manylinux_2_26_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "dff56f2e405948404703c5e14ef349b9b613def88ffbe6542602c592cad6dd94";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    filelock = {
      version = "4.7.0";
      wheel = "filelock-4.7.0-py3-none-any.whl";
      sha256 = "4683ff145006a0a568ae9ebcacedab5b7c36974ff1852beb8d24eb543b68769b";
    };
    flashinfer-cubin = {
      version = "0.6.12";
      wheel = "flashinfer_cubin-0.6.12-py3-none-any.whl";
      sha256 = "01de132c493bb21d5df42ebe6890966cf83b40aa970dae06b2a3c0bed85f13ec";
      megabytes = 1024;
    };
    flashinfer-python = {
      version = "0.6.12";
      wheel = "flashinfer_python-0.6.12-py3-none-any.whl";
      sha256 = "0c7a01e586b4796810d974cbf13a9c0eb2ade6a94d12e3220cf7782a1c09b8d3";
      megabytes = 64;
      atRunTime = {
        caches = {
          FLASHINFER_WORKSPACE_BASE = "flashinfer";
          TRTLLM_DG_CACHE_DIR = "deep-gemm";
        };
        warm = {
          flashinfer = [ "*/cached_ops/*/*.so" ];
          deep-gemm = [ "cache/*" ];
        };
        fixes = {
          "flashinfer.jit.env" = "warm.add_saved_kernels";
        };
        writable = {
          "flashinfer.jit.env" = "FLASHINFER_CUBIN_DIR";
        };
      };
    };
    frozenlist = {
      version = "1.8.0";
      wheel = "frozenlist-1.8.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "96f423a119f4777a4a056b66ce11527366a8bb92f54e541ade21f2374433f6d4";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    fsspec = {
      version = "2026.9.0";
      wheel = "fsspec-2026.9.0-py3-none-any.whl";
      sha256 = "8dd6e646e99ea382bd85f97a45e6b526a442d79423a7dc673f1e2756d05fcb5f";
    };
    gguf = {
      version = "0.19.0";
      wheel = "gguf-0.19.0-py3-none-any.whl";
      sha256 = "70bcd10edfe697fb2dad6e40af2234b9d8ece9a41a99761405121ebda1c3c1cd";
    };
    googleapis-common-protos = {
      version = "1.76.0";
      wheel = "googleapis_common_protos-1.76.0-py3-none-any.whl";
      sha256 = "59e13344a9f3651aa201a03e2bee815a3bf43a4baf1f9ff8a9b62a840ce25fac";
    };
    grpcio = {
      version = "1.86.1";
      wheel = "grpcio-1.86.1-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "97486fc0edbdb0eaf772cc48b9d202753f4cc6d5f0256f8f709183daa18f998c";
      megabytes = 16;
      systemLibraries = [ "libstdc++.so.6" ];
    };
    h11 = {
      version = "0.16.0";
      wheel = "h11-0.16.0-py3-none-any.whl";
      sha256 = "63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86";
    };
    hf-xet = {
      version = "1.8.2";
      wheel = "hf_xet-1.8.2-cp38-abi3-manylinux_2_28_aarch64.whl";
      sha256 = "c2fa65c06d2f9c39083c2eb13b128d9c40f8ae4a40eb526eb7ae36dc18f8400e";
      megabytes = 8;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    httpcore = {
      version = "1.0.9";
      wheel = "httpcore-1.0.9-py3-none-any.whl";
      sha256 = "2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55";
    };
    httpcore2 = {
      version = "2.18.2";
      wheel = "httpcore2-2.18.2-py3-none-any.whl";
      sha256 = "cd1679a427a9ae15145b8c5489d38f1a2e3eaf800c6172ad5047c4eb0fececf9";
    };
    httptools = {
      version = "0.9.0";
      wheel = "httptools-0.9.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "58a1b0ec4cbb930e69669f9771715b2c7898d3cdf064d9811f7a66afef96b544";
    };
    httpx = {
      version = "0.29.0";
      wheel = "httpx-0.29.0-py3-none-any.whl";
      sha256 = "6734dcf742ced6e8018e45d3f9f7728975b6b3e1085a24f3e2c056069d858bd1";
    };
    httpx2 = {
      version = "2.18.2";
      wheel = "httpx2-2.18.2-py3-none-any.whl";
      sha256 = "fd5a5442460e9ee9ca8c20cb8a804353a6405b53ede0deb63eecc530e357acc9";
    };
    huggingface-hub = {
      version = "0.36.2";
      wheel = "huggingface_hub-0.36.2-py3-none-any.whl";
      sha256 = "48f0c8eac16145dfce371e9d2d7772854a4f591bcb56c9cf548accf531d54270";
    };
    humming-kernels = {
      version = "0.1.4";
      wheel = "humming_kernels-0.1.4-py3-none-any.whl";
      sha256 = "c85094cd7cf8cdd959c5e2f7f239a7d72a7640ec1f948787434bc06e24e9ed00";
      atRunTime = {
        variables = {
          HUMMING_DISABLE_PARALLEL_BUILD = "1";
        };
      };
    };
    idna = {
      version = "3.22";
      wheel = "idna-3.22-py3-none-any.whl";
      sha256 = "31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4";
    };
    ijson = {
      version = "3.6.0";
      wheel = "ijson-3.6.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "1e592cd601f91424428e7cbce11f7ab0d5430253a81e60f8a69981fb1136c77c";
    };
    interegular = {
      version = "0.3.3";
      wheel = "interegular-0.3.3-py37-none-any.whl";
      sha256 = "b0c07007d48c89d6d19f7204972d369b2a77222722e126b6aa63aa721dc3b19c";
    };
    jinja2 = {
      version = "3.1.6";
      wheel = "jinja2-3.1.6-py3-none-any.whl";
      sha256 = "85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67";
    };
    jiter = {
      version = "0.21.0";
      wheel = "jiter-0.21.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "e53c0cc8bda95a9f1c2d501d9fc0cdee51780a537461725510892eb3f1b8a259";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    jmespath = {
      version = "1.1.0";
      wheel = "jmespath-1.1.0-py3-none-any.whl";
      sha256 = "a5663118de4908c91729bea0acadca56526eb2698e83de10cd116ae0f4e97c64";
    };
    jsonschema = {
      version = "4.26.0";
      wheel = "jsonschema-4.26.0-py3-none-any.whl";
      sha256 = "d489f15263b8d200f8387e64b4c3a75f06629559fb73deb8fdfb525f2dab50ce";
    };
    jsonschema-specifications = {
      version = "2025.9.1";
      wheel = "jsonschema_specifications-2025.9.1-py3-none-any.whl";
      sha256 = "98802fee3a11ee76ecaca44429fda8a41bff98b00a0f2838151b113f210cc6fe";
    };
    lark = {
      version = "1.2.2";
      wheel = "lark-1.2.2-py3-none-any.whl";
      sha256 = "c2276486b02f0f1b90be155f2c8ba4a8e194d42775786db622faccd652d8e80c";
    };
    llguidance = {
      version = "1.7.6";
      wheel = "llguidance-1.7.6-cp39-abi3-manylinux_2_31_aarch64.whl";
      sha256 = "e70fa25ed550c2b50c2fd70baa9e2808b4ecb859d01e453bd5459aff62ba38c3";
      megabytes = 4;
    };
    llvmlite = {
      version = "0.47.0";
      wheel = "llvmlite-0.47.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "003bcf7fa579e14db59c1a1e113f93ab8a06b56a4be31c7f08264d1d4072d077";
      megabytes = 128;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
    };
    lm-format-enforcer = {
      version = "0.11.3";
      wheel = "lm_format_enforcer-0.11.3-py3-none-any.whl";
      sha256 = "cf586350875def1ae7a8fba84fcbbfc8371424b6c9d05c1fcba70aa233fbf06f";
    };
    loguru = {
      version = "0.8.0";
      wheel = "loguru-0.8.0-py3-none-any.whl";
      sha256 = "e0fba09d6f76ba2d2f4bd1757122942f5a670c702e988b5efaeab99dacba0069";
    };
    markdown-it-py = {
      version = "4.4.0";
      wheel = "markdown_it_py-4.4.0-py3-none-any.whl";
      sha256 = "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad";
    };
    markupsafe = {
      version = "3.0.4";
      wheel = "markupsafe-3.0.4-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "6a45c3d514f2436064db00d7fc8778d888f0236ebfed649b53d13a59e69ad51b";
    };
    mcp = {
      version = "2.4.1";
      wheel = "mcp-2.4.1-py3-none-any.whl";
      sha256 = "172d0b4eca9ec477363d66482792d4f94fffed40d63983403bf4ed9d179f0681";
    };
    mcp-types = {
      version = "2.4.1";
      wheel = "mcp_types-2.4.1-py3-none-any.whl";
      sha256 = "7de6ba58ee5448a5609e7b78781c84bea90d6dbf624eaee0f62ff1adc8be8f3a";
    };
    mdurl = {
      version = "0.1.2";
      wheel = "mdurl-0.1.2-py3-none-any.whl";
      sha256 = "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8";
    };
    mistral-common = {
      version = "1.13.1";
      wheel = "mistral_common-1.13.1-py3-none-any.whl";
      sha256 = "98b4d0755b8d90bf4691fa8f1b70cb3b4a8cd4dc1653c4ed08ef3d1c7d2c29af";
      megabytes = 32;
    };
    ml-dtypes = {
      version = "0.7.0";
      wheel = "ml_dtypes-0.7.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "7366e3ac8630e2bb35e67945391889225e2221c581c0831ec01a8cf50de3461a";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    model-hosting-container-standards = {
      version = "0.1.16";
      wheel = "model_hosting_container_standards-0.1.16-py3-none-any.whl";
      sha256 = "47f4f65713120bc3a69feb022981a38db9e557aedf88dbd72077f20588caa12b";
    };
    mpmath = {
      version = "1.3.0";
      wheel = "mpmath-1.3.0-py3-none-any.whl";
      sha256 = "a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c";
    };
    msgspec = {
      version = "0.23.0";
      wheel = "msgspec-0.23.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "000abdb9da8b56f53ec2980ed182f00765df4ab07a093785fe9ce5273aa8d4d6";
    };
    multidict = {
      version = "7.3.0";
      wheel = "multidict-7.3.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "7705d62c48ea0d9cc287afd34b6d1f8b7dff80251d898c5b657e349f0e4d2630";
    };
    networkx = {
      version = "3.7";
      wheel = "networkx-3.7-py3-none-any.whl";
      sha256 = "e3fd2c13a7814cee3746340d8d7f8598a67f16a58bf47fb7f8793fab6efca1b0";
      megabytes = 4;
    };
    ninja = {
      version = "1.13.2";
      wheel = "ninja-1.13.2-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "d775a5e43e9088f507a6250d57fcf5678eb31268c545feb5064ffeee33735622";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    numba = {
      version = "0.65.0";
      wheel = "numba-0.65.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "da8e371e328c06d0010c3d8b44b21858652831b85bcfba78cb22c042e22dbd8e";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libgomp.so.1.0.0"
        "libstdc++.so.6"
      ];
    };
    numpy = {
      version = "2.3.5";
      wheel = "numpy-2.3.5-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "8b973c57ff8e184109db042c842423ff4f60446239bd585a5131cc47f06f789d";
      megabytes = 32;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 13.1.0.3.
    nvidia-cublas = {
      version = "13.1.0.3";
      wheel = "nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_aarch64.whl";
      sha256 = "c86fc7f7ae36d7528288c5d88098edcb7b02c633d262e7ddbb86b0ad91be5df2";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
      component = {
        name = "cublas";
        rule = "no-older";
        version = "13.1.0.3";
        attrs = [ "libcublas" ];
      };
      shim = {
        sonames = [
          "libcublas.so.13"
          "libcublasLt.so.13"
          "libnvblas.so.13"
        ];
        libraries = [
          "nvidia/cu13/lib/libcublas.so.13"
          "nvidia/cu13/lib/libcublasLt.so.13"
          "nvidia/cu13/lib/libnvblas.so.13"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cublas-13.1.0.3.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cublas"
          "Version: 13.1.0.3"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: packages call this compiler wheel's files by their paths, and 13.3.5.0.6 is
    # newer than the toolkit's 13.0.
    nvidia-cuda-cccl = {
      version = "13.3.5.0.6";
      wheel = "nvidia_cuda_cccl-13.3.5.0.6-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "6f30b8076b3e69951c459c94ae190bde51924b320076ebaec376d36848b4c76e";
      megabytes = 64;
      cycle = [
        "nvidia-cuda-crt"
        "nvidia-cuda-nvcc"
        "nvidia-cuda-tileiras"
        "nvidia-nvvm"
      ];
      driver = true;
    };
    # From the wheel: packages call this compiler wheel's files by their paths, and 13.5.79 is newer
    # than the toolkit's 13.0.
    nvidia-cuda-crt = {
      version = "13.5.79";
      wheel = "nvidia_cuda_crt-13.5.79-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "48b30da5298f3f937e6b889397d1f2d2755af2eefedfb8550eab02b35da97056";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      driver = true;
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 13.0.85.
    nvidia-cuda-cupti = {
      version = "13.0.85";
      wheel = "nvidia_cuda_cupti-13.0.85-py3-none-manylinux_2_25_aarch64.whl";
      sha256 = "796bd679890ee55fb14a94629b698b6db54bcfd833d391d5e94017dd9d7d3151";
      megabytes = 64;
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
      component = {
        name = "cuda-cupti";
        rule = "no-older";
        version = "13.0.85";
        attrs = [ "cuda_cupti" ];
      };
      shim = {
        sonames = [ "libcupti.so.13" ];
        libraries = [
          "nvidia/cu13/lib/libcheckpoint.so"
          "nvidia/cu13/lib/libcupti.so.13"
          "nvidia/cu13/lib/libnvperf_host.so"
          "nvidia/cu13/lib/libnvperf_target.so"
          "nvidia/cu13/lib/libpcsamplingutil.so"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cuda_cupti-13.0.85.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cuda-cupti"
          "Version: 13.0.85"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: packages call this compiler wheel's files by their paths, and 13.2.86 is newer
    # than the toolkit's 13.0.
    nvidia-cuda-nvcc = {
      version = "13.2.86";
      wheel = "nvidia_cuda_nvcc-13.2.86-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "909140a1f942b943982b2eff120e618c94e29d75d9e33f5cd074f0e64eb411e8";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 13.0.88.
    nvidia-cuda-nvrtc = {
      version = "13.0.88";
      wheel = "nvidia_cuda_nvrtc-13.0.88-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "d27f20a0ca67a4bb34268a5e951033496c5b74870b868bacd046b1b8e0c3267b";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
      component = {
        name = "cuda-nvrtc";
        rule = "no-older";
        version = "13.0.88";
        attrs = [ "cuda_nvrtc" ];
      };
      shim = {
        sonames = [
          "libnvrtc-builtins.so.13.0"
          "libnvrtc.so.13"
        ];
        libraries = [
          "nvidia/cu13/lib/libnvrtc-builtins.so.13.0"
          "nvidia/cu13/lib/libnvrtc.so.13"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cuda_nvrtc-13.0.88.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cuda-nvrtc"
          "Version: 13.0.88"
          "Requires-Python: >=3"
        ];
      };
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 13.0.96.
    nvidia-cuda-runtime = {
      version = "13.0.96";
      wheel = "nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "ef9bcbe90493a2b9d810e43d249adb3d02e98dd30200d86607d8d02687c43f55";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
      component = {
        name = "cuda-runtime";
        rule = "no-older";
        version = "13.0.96";
        attrs = [ "cuda_cudart" ];
      };
      shim = {
        sonames = [ "libcudart.so.13" ];
        libraries = [
          "nvidia/cu13/lib/libcudadevrt.a"
          "nvidia/cu13/lib/libcudart.so.13"
          "nvidia/cu13/lib/libcudart_static.a"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cuda_runtime-13.0.96.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cuda-runtime"
          "Version: 13.0.96"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: packages call this compiler wheel's files by their paths, and 13.2.86 is newer
    # than the toolkit's 13.0.
    nvidia-cuda-tileiras = {
      version = "13.2.86";
      wheel = "nvidia_cuda_tileiras-13.2.86-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "5f79c6a9bf8583dae105cd67b985555f39f4576416664a86383ba892e8c346c9";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      driver = true;
    };
    # The wheel's, or nixpkgs' if that is the very version 9.19.0.56.
    nvidia-cudnn-cu13 = {
      version = "9.19.0.56";
      wheel = "nvidia_cudnn_cu13-9.19.0.56-py3-none-manylinux_2_27_aarch64.whl";
      sha256 = "6ed29ffaee1176c612daf442e4dd6cfeb6a0caa43ddcbeb59da94953030b1be4";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      driver = true;
      exposed = true;
      component = {
        name = "cudnn";
        rule = "same";
        version = "9.19.0.56";
        attrs = [ "cudnn" ];
      };
      shim = {
        sonames = [
          "libcudnn.so.9"
          "libcudnn_adv.so.9"
          "libcudnn_cnn.so.9"
          "libcudnn_engines_precompiled.so.9"
          "libcudnn_engines_runtime_compiled.so.9"
          "libcudnn_graph.so.9"
          "libcudnn_heuristic.so.9"
          "libcudnn_ops.so.9"
        ];
        libraries = [
          "nvidia/cudnn/lib/libcudnn.so.9"
          "nvidia/cudnn/lib/libcudnn_adv.so.9"
          "nvidia/cudnn/lib/libcudnn_cnn.so.9"
          "nvidia/cudnn/lib/libcudnn_engines_precompiled.so.9"
          "nvidia/cudnn/lib/libcudnn_engines_runtime_compiled.so.9"
          "nvidia/cudnn/lib/libcudnn_graph.so.9"
          "nvidia/cudnn/lib/libcudnn_heuristic.so.9"
          "nvidia/cudnn/lib/libcudnn_ops.so.9"
        ];
        includes = [ "nvidia/cudnn/include" ];
        distInfo = "nvidia_cudnn_cu13-9.19.0.56.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cudnn-cu13"
          "Version: 9.19.0.56"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-cublas"
        ];
      };
    };
    nvidia-cudnn-frontend = {
      version = "1.28.0";
      wheel = "nvidia_cudnn_frontend-1.28.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "060b0c021f6841312ad26dd837a51b4941d4e0d2a547d87455bd974c173da075";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 12.0.0.61.
    nvidia-cufft = {
      version = "12.0.0.61";
      wheel = "nvidia_cufft-12.0.0.61-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "2708c852ef8cd89d1d2068bdbece0aa188813a0c934db3779b9b1faa8442e5f5";
      megabytes = 64;
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
      component = {
        name = "cufft";
        rule = "no-older";
        version = "12.0.0.61";
        attrs = [ "libcufft" ];
      };
      shim = {
        sonames = [
          "libcufft.so.12"
          "libcufftw.so.12"
        ];
        libraries = [
          "nvidia/cu13/lib/libcufft.so.12"
          "nvidia/cu13/lib/libcufftw.so.12"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cufft-12.0.0.61.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cufft"
          "Version: 12.0.0.61"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-nvjitlink"
        ];
      };
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 1.15.1.6.
    nvidia-cufile = {
      version = "1.15.1.6";
      wheel = "nvidia_cufile-1.15.1.6-py3-none-manylinux_2_27_aarch64.whl";
      sha256 = "bdc0deedc61f548bddf7733bdc216456c2fdb101d020e1ab4b88d232d5e2f6d1";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      optionalPlugins = [ "nvidia/cu13/lib/libcufile_rdma.so.1" ];
      driver = true;
      exposed = true;
      component = {
        name = "cufile";
        rule = "no-older";
        version = "1.15.1.6";
        attrs = [ "libcufile" ];
      };
      shim = {
        sonames = [
          "libcufile.so.0"
          "libcufile_rdma.so.1"
        ];
        libraries = [
          "nvidia/cu13/lib/libcufile.so.0"
          "nvidia/cu13/lib/libcufile_rdma.so.1"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cufile-1.15.1.6.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cufile"
          "Version: 1.15.1.6"
          "Requires-Python: >=3"
        ];
      };
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 10.4.0.35.
    nvidia-curand = {
      version = "10.4.0.35";
      wheel = "nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_aarch64.whl";
      sha256 = "133df5a7509c3e292aaa2b477afd0194f06ce4ea24d714d616ff36439cee349a";
      megabytes = 64;
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
      component = {
        name = "curand";
        rule = "no-older";
        version = "10.4.0.35";
        attrs = [ "libcurand" ];
      };
      shim = {
        sonames = [ "libcurand.so.10" ];
        libraries = [ "nvidia/cu13/lib/libcurand.so.10" ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_curand-10.4.0.35.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-curand"
          "Version: 10.4.0.35"
          "Requires-Python: >=3"
        ];
      };
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 12.0.4.66.
    nvidia-cusolver = {
      version = "12.0.4.66";
      wheel = "nvidia_cusolver-12.0.4.66-py3-none-manylinux_2_27_aarch64.whl";
      sha256 = "02c2457eaa9e39de20f880f4bd8820e6a1cfb9f9a34f820eb12a155aa5bc92d2";
      megabytes = 64;
      links = {
        "libcublas.so.13" = "nvidia-cublas";
        "libcublasLt.so.13" = "nvidia-cublas";
        "libcusparse.so.12" = "nvidia-cusparse";
        "libnvJitLink.so.13" = "nvidia-nvjitlink";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
      component = {
        name = "cusolver";
        rule = "no-older";
        version = "12.0.4.66";
        attrs = [ "libcusolver" ];
      };
      shim = {
        sonames = [
          "libcusolver.so.12"
          "libcusolverMg.so.12"
        ];
        libraries = [
          "nvidia/cu13/lib/libcusolver.so.12"
          "nvidia/cu13/lib/libcusolverMg.so.12"
        ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cusolver-12.0.4.66.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cusolver"
          "Version: 12.0.4.66"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-cublas"
          "Requires-Dist: nvidia-nvjitlink"
          "Requires-Dist: nvidia-cusparse"
        ];
      };
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 12.6.3.3.
    nvidia-cusparse = {
      version = "12.6.3.3";
      wheel = "nvidia_cusparse-12.6.3.3-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "80bcc4662f23f1054ee334a15c72b8940402975e0eab63178fc7e670aa59472c";
      megabytes = 64;
      links = {
        "libnvJitLink.so.13" = "nvidia-nvjitlink";
      };
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
      component = {
        name = "cusparse";
        rule = "no-older";
        version = "12.6.3.3";
        attrs = [ "libcusparse" ];
      };
      shim = {
        sonames = [ "libcusparse.so.12" ];
        libraries = [ "nvidia/cu13/lib/libcusparse.so.12" ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_cusparse-12.6.3.3.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cusparse"
          "Version: 12.6.3.3"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-nvjitlink"
        ];
      };
    };
    # The wheel's, or nixpkgs' if that is the very version 0.8.0.
    nvidia-cusparselt-cu13 = {
      version = "0.8.0";
      wheel = "nvidia_cusparselt_cu13-0.8.0-py3-none-manylinux2014_aarch64.whl";
      sha256 = "400c6ed1cf6780fc6efedd64ec9f1345871767e6a1a0a552a1ea0578117ea77c";
      megabytes = 64;
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
      component = {
        name = "cusparselt";
        rule = "same";
        version = "0.8.0";
        attrs = [
          "libcusparse_lt"
          "cusparselt"
        ];
      };
      shim = {
        sonames = [ "libcusparseLt.so.0" ];
        libraries = [ "nvidia/cusparselt/lib/libcusparseLt.so.0" ];
        includes = [ "nvidia/cusparselt/include" ];
        distInfo = "nvidia_cusparselt_cu13-0.8.0.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-cusparselt-cu13"
          "Version: 0.8.0"
        ];
      };
    };
    nvidia-cutlass-dsl = {
      version = "4.5.2";
      wheel = "nvidia_cutlass_dsl-4.5.2-py3-none-any.whl";
      sha256 = "68ed1b63ca74aae87955012da9dfd7fdaae471329d0028b229b841c7192ccf52";
      atRunTime = {
        caches = {
          CUTE_DSL_CACHE_DIR = "cute-dsl";
        };
      };
    };
    nvidia-cutlass-dsl-libs-base = {
      version = "4.5.2";
      wheel = "nvidia_cutlass_dsl_libs_base-4.5.2-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "d2a3c412287e356fbe48fe9f845d6d33cd35dea5e20d7e4f628c20957967cacd";
      megabytes = 128;
      driver = true;
    };
    nvidia-cutlass-dsl-libs-cu13 = {
      version = "4.5.2";
      wheel = "nvidia_cutlass_dsl_libs_cu13-4.5.2-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "3032405dff28892340f96b467e744a822079cae454dce534fc17b77e85190e42";
      megabytes = 128;
      driver = true;
      priority = 1;
    };
    nvidia-ml-py = {
      version = "13.620.70";
      wheel = "nvidia_ml_py-13.620.70-py3-none-any.whl";
      sha256 = "fc0f62c93a180e6b19ab3f95942aca08d6139ed4208968c95863af499605d201";
      driver = true;
    };
    # From the wheel: nixpkgs would build it from source; libraries.nccl can ask for that.
    nvidia-nccl-cu13 = {
      version = "2.28.9";
      wheel = "nvidia_nccl_cu13-2.28.9-py3-none-manylinux_2_18_aarch64.whl";
      sha256 = "01c873ba1626b54caa12272ed228dc5b2781545e0ae8ba3f432a8ef1c6d78643";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      loads = [
        "libibverbs.so.1"
        "libmlx5.so.1"
      ];
      driver = true;
      exposed = true;
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 13.0.88.
    nvidia-nvjitlink = {
      version = "13.0.88";
      wheel = "nvidia_nvjitlink-13.0.88-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "e931536ccc7d467a98ba1d8b89ff7fa7f1fa3b13f2b0069118cd7f47bff07d0c";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "nvjitlink";
        rule = "no-older";
        version = "13.0.88";
        attrs = [ "libnvjitlink" ];
      };
      shim = {
        sonames = [ "libnvJitLink.so.13" ];
        libraries = [ "nvidia/cu13/lib/libnvJitLink.so.13" ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_nvjitlink-13.0.88.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-nvjitlink"
          "Version: 13.0.88"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: nixpkgs would build it from source; libraries.nvshmem can ask for that.
    nvidia-nvshmem-cu13 = {
      version = "3.4.5";
      wheel = "nvidia_nvshmem_cu13-3.4.5-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "6dc2a197f38e5d0376ad52cd1a2a3617d3cdc150fd5966f4aee9bcebb1d68fe9";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      optionalPlugins = [
        "nvidia/nvshmem/lib/nvshmem_bootstrap_mpi.so.3"
        "nvidia/nvshmem/lib/nvshmem_bootstrap_pmix.so.3"
        "nvidia/nvshmem/lib/nvshmem_bootstrap_shmem.so.3"
        "nvidia/nvshmem/lib/nvshmem_transport_ibdevx.so.3"
        "nvidia/nvshmem/lib/nvshmem_transport_ibgda.so.3"
        "nvidia/nvshmem/lib/nvshmem_transport_libfabric.so.3"
        "nvidia/nvshmem/lib/nvshmem_transport_ucx.so.3"
      ];
      driver = true;
      exposed = true;
    };
    # The wheel's, or nixpkgs' if that is of CUDA 13.0 and no older than 13.0.85.
    nvidia-nvtx = {
      version = "13.0.85";
      wheel = "nvidia_nvtx-13.0.85-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "cb7780edb6b14107373c835bf8b72e7a178bac7367e23da7acb108f973f157a6";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
      component = {
        name = "nvtx";
        rule = "no-older";
        version = "13.0.85";
        attrs = [ "cuda_nvtx" ];
      };
      shim = {
        sonames = [ "libnvtx3interop.so.1" ];
        libraries = [ "nvidia/cu13/lib/libnvtx3interop.so.1" ];
        includes = [ "nvidia/cu13/include" ];
        distInfo = "nvidia_nvtx-13.0.85.dist-info";
        metadata = [
          "Metadata-Version: 2.4"
          "Name: nvidia-nvtx"
          "Version: 13.0.85"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: packages call this compiler wheel's files by their paths, and 13.2.86 is newer
    # than the toolkit's 13.0.
    nvidia-nvvm = {
      version = "13.2.86";
      wheel = "nvidia_nvvm-13.2.86-py3-none-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "a502dcc2859f17a925adba495c222d44a221b9eb10e7d111a7046dc2cc883b69";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      driver = true;
    };
    openai = {
      version = "3.76.1";
      wheel = "openai-3.76.1-py3-none-any.whl";
      sha256 = "7f19d5b371e35f9b95d78b1c2102ce50081dae78ff322d920bdc5b1a9de25eb8";
      megabytes = 8;
    };
    openai-harmony = {
      version = "0.0.8";
      wheel = "openai_harmony-0.0.8-cp38-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "e4f709815924ec325b9a890e6ab2bbb0ceec8e319a4e257328eb752cf36b2efc";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    opencv-python-headless = {
      version = "5.1.0.95";
      wheel = "opencv_python_headless-5.1.0.95-cp37-abi3-manylinux_2_28_aarch64.whl";
      sha256 = "11d9753e15b8b3c56e6aa765139f722ca19ff26016d43bc81035f5d122731a81";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
    };
    opentelemetry-api = {
      version = "1.46.2";
      wheel = "opentelemetry_api-1.46.2-py3-none-any.whl";
      sha256 = "fabde235081afc2c5a5203d5df75e15297720295c423a6258ac729b60d6ac15e";
    };
    opentelemetry-exporter-http-transport = {
      version = "0.67b1";
      wheel = "opentelemetry_exporter_http_transport-0.67b1-py3-none-any.whl";
      sha256 = "6033e0c5e4bbd071027c35d0672e007212442d4000581161bb68ebc1c92c58a6";
    };
    opentelemetry-exporter-otlp = {
      version = "1.46.1";
      wheel = "opentelemetry_exporter_otlp-1.46.1-py3-none-any.whl";
      sha256 = "a1b994008be8f604b6cc77d7597104bb639477121e6214cf283e84ea5faf2097";
    };
    opentelemetry-exporter-otlp-common = {
      version = "0.67b1";
      wheel = "opentelemetry_exporter_otlp_common-0.67b1-py3-none-any.whl";
      sha256 = "44c546c30665de895347b37aab81dc7ae73d477bf740aae9ef28431b522d4015";
    };
    opentelemetry-exporter-otlp-proto-common = {
      version = "1.46.1";
      wheel = "opentelemetry_exporter_otlp_proto_common-1.46.1-py3-none-any.whl";
      sha256 = "5af8affe98740d4c20e413bff798f91331ded047a8d1e6ddafc75251a450e0bc";
    };
    opentelemetry-exporter-otlp-proto-grpc = {
      version = "1.46.1";
      wheel = "opentelemetry_exporter_otlp_proto_grpc-1.46.1-py3-none-any.whl";
      sha256 = "3a55e38bf05e1cb8dc90279e92ad4f38d16f5b2cfc664896cce3c330879c5385";
    };
    opentelemetry-exporter-otlp-proto-http = {
      version = "1.46.1";
      wheel = "opentelemetry_exporter_otlp_proto_http-1.46.1-py3-none-any.whl";
      sha256 = "590dd406c4f17d83f6e54108ce8ba5cddd4d9294c4dfb0cfb919e8566919d35e";
    };
    opentelemetry-proto = {
      version = "1.46.1";
      wheel = "opentelemetry_proto-1.46.1-py3-none-any.whl";
      sha256 = "434cad6e36f5a009a35805abb0feb3fd7a061a9ab43fcf8b33312d2a550b9793";
    };
    opentelemetry-sdk = {
      version = "1.46.2";
      wheel = "opentelemetry_sdk-1.46.2-py3-none-any.whl";
      sha256 = "97eb8db96090b74ef5532ffff5fa3af44ab2ff1bdf5406dca74940b499860af6";
    };
    opentelemetry-semantic-conventions = {
      version = "0.67b2";
      wheel = "opentelemetry_semantic_conventions-0.67b2-py3-none-any.whl";
      sha256 = "aae493a3c8c5947a905bc4ed4983b2a38d149f312e5cf43098bb697abcb3d8c5";
    };
    opentelemetry-semantic-conventions-ai = {
      version = "0.5.1";
      wheel = "opentelemetry_semantic_conventions_ai-0.5.1-py3-none-any.whl";
      sha256 = "25aeb22bd261543b4898a73824026d96770e5351209c7d07a0b1314762b1f6e4";
    };
    outlines-core = {
      version = "0.2.14";
      wheel = "outlines_core-0.2.14-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "1de34681c7e0e7e1551fc9036e4fa3c57986336c905a10536591ceb6d869c258";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    packaging = {
      version = "26.4";
      wheel = "packaging-26.4-py3-none-any.whl";
      sha256 = "81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2";
    };
    partial-json-parser = {
      version = "0.2.1.1.post7";
      wheel = "partial_json_parser-0.2.1.1.post7-py3-none-any.whl";
      sha256 = "145119e5eabcf80cbb13844a6b50a85c68bf99d376f8ed771e2a3c3b03e653ae";
    };
    pillow = {
      version = "13.0.0";
      wheel = "pillow-13.0.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "8bf295fe459343bc6093c8e5e0df60bfa189e0fcb775a22e2c2488fdeccc6c0d";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      loads = [ "libfribidi.so.0" ];
    };
    prometheus-client = {
      version = "0.27.0";
      wheel = "prometheus_client-0.27.0-py3-none-any.whl";
      sha256 = "1698cdc725dec6256cc9e7080217907ac8dd6cc7fa580eefd11af72c9db10b78";
    };
    prometheus-fastapi-instrumentator = {
      version = "8.1.0";
      wheel = "prometheus_fastapi_instrumentator-8.1.0-py3-none-any.whl";
      sha256 = "b9f40b2cff3f7891ca0610b3ae4fc6ec723fd326b04bb659819aaeb821a0fc7d";
    };
    propcache = {
      version = "0.5.4";
      wheel = "propcache-0.5.4-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "60a64cbccaa11b7760ce705a14ada17ba459e7ca9f23ba587eb013821032d7ef";
    };
    protobuf = {
      version = "7.37.1";
      wheel = "protobuf-7.37.1-cp310-abi3-manylinux2014_aarch64.whl";
      sha256 = "c494ba8431716cae99d878cf5c7bacb778e4037b0da3c9b060e93e799705801b";
      systemLibraries = [ "libstdc++.so.6" ];
    };
    psutil = {
      version = "7.2.2";
      wheel = "psutil-7.2.2-cp36-abi3-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "b0726cecd84f9474419d67252add4ac0cd9811b04d61123054b9fb6f57df6e9e";
    };
    py-cpuinfo = {
      version = "9.0.0";
      wheel = "py_cpuinfo-9.0.0-py3-none-any.whl";
      sha256 = "859625bc251f64e21f077d099d4162689c762b5d6a4c3c97553d56241c9674d5";
    };
    pybase64 = {
      version = "1.5.3";
      wheel = "pybase64-1.5.3-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "1219a5c43545e0983ae76fbe43feecb4482d681652e71438e1404e21f66f33e1";
    };
    pycountry = {
      version = "26.2.16";
      wheel = "pycountry-26.2.16-py3-none-any.whl";
      sha256 = "115c4baf7cceaa30f59a4694d79483c9167dbce7a9de4d3d571c5f3ea77c305a";
      megabytes = 16;
    };
    pycparser = {
      version = "3.12";
      wheel = "pycparser-3.12-py3-none-any.whl";
      sha256 = "a076f3f489b39b43ed13563a1dafe42447445bec2e294154ec5c57fcdda4c85e";
    };
    pydantic = {
      version = "2.14.4";
      wheel = "pydantic-2.14.4-py3-none-any.whl";
      sha256 = "653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc";
    };
    pydantic-core = {
      version = "2.50.5";
      wheel = "pydantic_core-2.50.5-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.whl";
      sha256 = "07a62d44515d674d750cfd86b7ce1dd93111be870f378d7c27b37aeb78d0cb4a";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    pydantic-extra-types = {
      version = "2.11.1";
      wheel = "pydantic_extra_types-2.11.1-py3-none-any.whl";
      sha256 = "1722ea2bddae5628ace25f2aa685b69978ef533123e5638cfbddb999e0100ec1";
    };
    pydantic-settings = {
      version = "2.16.4";
      wheel = "pydantic_settings-2.16.4-py3-none-any.whl";
      sha256 = "4847e7bee4579e8cc3c74beb22e462807270811e6aaadb4d07271a481e9daa75";
    };
    pyelftools = {
      version = "0.33";
      wheel = "pyelftools-0.33-py3-none-any.whl";
      sha256 = "f215ad5f47d3f1373a21496a6c9e0707c622840d0622f23ff7ce08678b020036";
    };
    pygments = {
      version = "2.21.1";
      wheel = "pygments-2.21.1-py3-none-any.whl";
      sha256 = "25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6";
      megabytes = 4;
    };
    pyjwt = {
      version = "2.15.1";
      wheel = "pyjwt-2.15.1-py3-none-any.whl";
      sha256 = "42d59d631f7768a1028a64c7ff581a9bf7519804daf91fc5b6c56e30eec5e193";
    };
    python-dotenv = {
      version = "1.2.4";
      wheel = "python_dotenv-1.2.4-py3-none-any.whl";
      sha256 = "42269a8a5b3fd54ffa6f3d84b18abed50064717576b4ecf03dc4a55d8aa04fdc";
    };
    python-json-logger = {
      version = "4.2.0";
      wheel = "python_json_logger-4.2.0-py3-none-any.whl";
      sha256 = "158a52126fcd6869e09574d2b66272666f3dc8f468c62637ef9a1fa883719cb9";
    };
    python-multipart = {
      version = "0.0.37";
      wheel = "python_multipart-0.0.37-py3-none-any.whl";
      sha256 = "d5b93904aa435d764f9fe8136daf870671aeaba51655be8c1112131bfe8369cd";
    };
    pyyaml = {
      version = "6.0.5";
      wheel = "pyyaml-6.0.5-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "aabd838ca752102019b47c6306198daae637831f1baa181ffbeb6d4f14ac612d";
    };
    pyzmq = {
      version = "27.3.0";
      wheel = "pyzmq-27.3.0-cp312-abi3-manylinux_2_26_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "ad8b828407caee77ff3ab0bdb2984ee8d48922328b226e8fda7c84a71a55dbb4";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    quack-kernels = {
      version = "0.5.0";
      wheel = "quack_kernels-0.5.0-py3-none-any.whl";
      sha256 = "08821ebfb8e638cc20308d5c59410c6dbb3b637ccc7b07bd57c7a9261a06af74";
    };
    referencing = {
      version = "0.37.0";
      wheel = "referencing-0.37.0-py3-none-any.whl";
      sha256 = "381329a9f99628c9069361716891d34ad94af76e461dcb0335825aecc7692231";
    };
    regex = {
      version = "2026.12.23";
      wheel = "regex-2026.12.23-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "98282db1b17e8cd8e2f6577d959a966c5cac5ebbb3c3ee4a4d03fc1fa0aeedca";
    };
    requests = {
      version = "2.34.2";
      wheel = "requests-2.34.2-py3-none-any.whl";
      sha256 = "2a0d60c172f83ac6ab31e4554906c0f3b3588d37b5cb939b1c061f4907e278e0";
    };
    rich = {
      version = "15.0.0";
      wheel = "rich-15.0.0-py3-none-any.whl";
      sha256 = "33bd4ef74232fb73fe9279a257718407f169c09b78a87ad3d296f548e27de0bb";
    };
    rich-toolkit = {
      version = "0.20.6";
      wheel = "rich_toolkit-0.20.6-py3-none-any.whl";
      sha256 = "465453ba6f94f99401f59f79fb562827ba5f6b4d4759015d40019f5c67750262";
    };
    rignore = {
      version = "0.8.1";
      wheel = "rignore-0.8.1-cp312-cp312-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "ac0a7cadcf6154dd60b2f101425644179b34c540a88b84089995c1745e8c623e";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    rpds-py = {
      version = "2026.9.1";
      wheel = "rpds_py-2026.9.1-cp312-cp312-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "2693b2728bbcc48d09a981a356954b0c47c53ff25b545856f28a889ea619f69a";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    safetensors = {
      version = "0.8.0";
      wheel = "safetensors-0.8.0-cp310-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "7a46e5ff292c356d6991e60942ba7f79817682d3a2cef0702136448cb9c4d235";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    sentencepiece = {
      version = "0.2.3";
      wheel = "sentencepiece-0.2.3-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "a6b735a8027b998c163e540fdde66ac0bb95fc471f6f4165c8df35fb45385116";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    sentry-sdk = {
      version = "3.1.0";
      wheel = "sentry_sdk-3.1.0-py3-none-any.whl";
      sha256 = "9fb72ef170a4f59c82e7f4ff01232beefc0160c1cd0eca713c4dac4e0d2a0687";
    };
    setproctitle = {
      version = "1.3.8";
      wheel = "setproctitle-1.3.8-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "f61345393548bc72844d837d62fcf63444b0f5dac418544beb6d4f628a1c5df3";
    };
    setuptools = {
      version = "80.10.2";
      wheel = "setuptools-80.10.2-py3-none-any.whl";
      sha256 = "95b30ddfb717250edb492926c92b5221f7ef3fbcc2b07579bcd4a27da21d0173";
    };
    shellingham = {
      version = "1.5.4";
      wheel = "shellingham-1.5.4-py2.py3-none-any.whl";
      sha256 = "7ecfff8f2fd72616f7481040475a65b2bf8af90a56c89140852d1120324e8686";
    };
    six = {
      version = "1.17.0";
      wheel = "six-1.17.0-py2.py3-none-any.whl";
      sha256 = "4721f391ed90541fddacab5acf947aa0d3dc7d27b2e1e8eda2be8970586c3274";
    };
    sniffio = {
      version = "1.3.1";
      wheel = "sniffio-1.3.1-py3-none-any.whl";
      sha256 = "2f6da418d1f1e0fddd844478f41680e794e6051915791a034ff65e5f100525a2";
    };
    sse-starlette = {
      version = "4.0.1";
      wheel = "sse_starlette-4.0.1-py3-none-any.whl";
      sha256 = "6541e721b83e15231fff916d9880249e60a857076ef4366e0006b379584074c5";
    };
    starlette = {
      version = "1.11.2";
      wheel = "starlette-1.11.2-py3-none-any.whl";
      sha256 = "90b90d0111f9dee1411d613b4a57efb31e6cd8c3f506efddd5f7b15dd32e1aa1";
    };
    supervisor = {
      version = "4.3.0";
      wheel = "supervisor-4.3.0-py2.py3-none-any.whl";
      sha256 = "0bcb763fddafba410f35cbde226aa7f8514b9fb82eb05a0c85f6588d1c13f8db";
    };
    sympy = {
      version = "1.14.0";
      wheel = "sympy-1.14.0-py3-none-any.whl";
      sha256 = "e091cc3e99d2141a0ba2847328f5479b05d94a6635cb96148ccb3f34671bd8f5";
      megabytes = 16;
    };
    tabulate = {
      version = "0.10.0";
      wheel = "tabulate-0.10.0-py3-none-any.whl";
      sha256 = "f0b0622e567335c8fabaaa659f1b33bcb6ddfe2e496071b743aa113f8774f2d3";
    };
    tiktoken = {
      version = "0.14.0";
      wheel = "tiktoken-0.14.0-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "7db45b98e94adf4173a5cd7422b150999a7ee11ff847783a14f6e1b80cc38cb6";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    tilelang = {
      version = "0.1.9";
      wheel = "tilelang-0.1.9-cp38-abi3-manylinux_2_34_aarch64.whl";
      sha256 = "77ab0ee2f40f66ea015b6b21426d482751e28cbc635ef9d1198cbd6502454a7c";
      megabytes = 128;
      links = {
        "libtvm_ffi.so" = "apache-tvm-ffi";
        "libz3.so" = "z3-solver";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      atRunTime = {
        caches = {
          TILELANG_CACHE_DIR = "tilelang";
        };
      };
    };
    tokenizers = {
      version = "0.22.2";
      wheel = "tokenizers-0.22.2-cp39-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "2249487018adec45d6e3554c71d46eb39fa8ea67156c640f7513eb26f318cec7";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    tokenspeed-mla = {
      version = "0.1.2";
      wheel = "tokenspeed_mla-0.1.2-py3-none-manylinux_2_28_aarch64.whl";
      sha256 = "592590f36d85e624ecdc5e357ff35e29e761e6d879900dce8b67a6785c8ce75c";
      links = {
        "libcute_dsl_runtime.so" = "nvidia-cutlass-dsl-libs-base";
        "libtvm_ffi.so" = "apache-tvm-ffi";
      };
    };
    tokenspeed-triton = {
      version = "3.9.10.post20261216";
      wheel = "tokenspeed_triton-3.9.10.post20261216-cp312-abi3-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "d0bac877f8a21d5dc86fff8460b6dee4c907273ad7e9426b50ea7675d7ce3b9f";
      megabytes = 256;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      atRunTime = {
        driverDirectories = {
          "tokenspeed_triton.backends.nvidia.driver" = "TRITON_LIBCUDA_PATH";
        };
      };
    };
    torch = {
      version = "2.11.0";
      wheel = "torch-2.11.0-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "f99924682ef0aa6a4ab3b1b76f40dc6e273fca09f367d15a524266db100a723f";
      megabytes = 512;
      links = {
        "libcublas.so.13" = "nvidia-cublas";
        "libcublasLt.so.13" = "nvidia-cublas";
        "libcudart.so.13" = "nvidia-cuda-runtime";
        "libcudnn.so.9" = "nvidia-cudnn-cu13";
        "libcufft.so.12" = "nvidia-cufft";
        "libcufile.so.0" = "nvidia-cufile";
        "libcupti.so.13" = "nvidia-cuda-cupti";
        "libcurand.so.10" = "nvidia-curand";
        "libcusolver.so.12" = "nvidia-cusolver";
        "libcusparse.so.12" = "nvidia-cusparse";
        "libcusparseLt.so.0" = "nvidia-cusparselt-cu13";
        "libnccl.so.2" = "nvidia-nccl-cu13";
        "libnvrtc.so.13" = "nvidia-cuda-nvrtc";
        "libnvshmem_host.so.3" = "nvidia-nvshmem-cu13";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      driver = true;
      atRunTime = {
        caches = {
          TORCH_EXTENSIONS_DIR = "torch-extensions";
          TORCHINDUCTOR_CACHE_DIR = "inductor";
          "torch._inductor.codecache:_HEADER_DIR" = "inductor-headers";
          "torch._inductor.codecache:_HEADER_LOCK_DIR" = "inductor-headers/locks";
        };
        warm = {
          inductor = [
            "aotautograd/*"
            "fxgraph/*"
            "??/*.py"
            "??/*.best_config"
          ];
        };
      };
    };
    torch-c-dlpack-ext = {
      version = "0.1.5";
      wheel = "torch_c_dlpack_ext-0.1.5-cp312-cp312-manylinux_2_24_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "3562ee411258676f9c38b8ad39306d1c8d027b6a86f6a87c920d2d009a9d1510";
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
        "libtorch_python.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    torchaudio = {
      version = "2.11.0";
      wheel = "torchaudio-2.11.0-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "bc653defca1c16154398517a1adc98d0fb7f1dd08e58ced217558d213c2c6e29";
      megabytes = 8;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.13" = "nvidia-cuda-runtime";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    torchvision = {
      version = "0.26.0";
      wheel = "torchvision-0.26.0-cp312-cp312-manylinux_2_28_aarch64.whl";
      sha256 = "406557718e62fdf10f5706e88d8a5ec000f872da913bf629aab9297622585547";
      megabytes = 16;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.13" = "nvidia-cuda-runtime";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
        "libtorch_python.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      copies = {
        "torchvision.libs/libcudart.faf08d9a.so.13" = "libcudart.so.13";
      };
      driver = true;
    };
    tqdm = {
      version = "4.70.2";
      wheel = "tqdm-4.70.2-py3-none-any.whl";
      sha256 = "5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e";
    };
    transformers = {
      version = "4.57.6";
      wheel = "transformers-4.57.6-py3-none-any.whl";
      sha256 = "4c9e9de11333ddfe5114bc872c9f370509198acf0b87a832a0ab9458e2bd0550";
      megabytes = 32;
    };
    triton = {
      version = "3.6.0";
      wheel = "triton-3.6.0-cp312-cp312-manylinux_2_27_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "374f52c11a711fd062b4bfbb201fd9ac0a5febd28a96fb41b4a0f51dde3157f4";
      megabytes = 512;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      driver = true;
      atRunTime = {
        caches = {
          TRITON_CACHE_DIR = "triton";
        };
        warm = {
          triton = [
            "*"
            "!*/tmp.*"
            "!*/lock"
          ];
        };
        driverDirectories = {
          "triton.backends.nvidia.driver" = "TRITON_LIBCUDA_PATH";
        };
      };
    };
    truststore = {
      version = "0.10.5";
      wheel = "truststore-0.10.5-py3-none-any.whl";
      sha256 = "9aaaedaefaf06d8b206278cf8b5012bc897f485a874503501e12d776df78951c";
    };
    typer = {
      version = "0.29.5";
      wheel = "typer-0.29.5-py3-none-any.whl";
      sha256 = "4faa8363dddaf3637e17aa3c172ae6d8e036da07cf8956d405e9acaff78d737b";
    };
    typing-extensions = {
      version = "4.16.0";
      wheel = "typing_extensions-4.16.0-py3-none-any.whl";
      sha256 = "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8";
    };
    typing-inspection = {
      version = "0.4.5";
      wheel = "typing_inspection-0.4.5-py3-none-any.whl";
      sha256 = "bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39";
    };
    urllib3 = {
      version = "2.8.1";
      wheel = "urllib3-2.8.1-py3-none-any.whl";
      sha256 = "12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435";
    };
    "uv-0.13.15" = {
      name = "uv";
      version = "0.13.15";
      use = "build";
      wheel = "uv-0.13.15-py3-none-manylinux_2_28_aarch64.whl";
      sha256 = "7f8d136d62775710dbcf4b00b784ffbee59151d6f6a68e5dc832505290fb4086";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    uvicorn = {
      version = "0.58.0";
      wheel = "uvicorn-0.58.0-py3-none-any.whl";
      sha256 = "438461e63406d4d7688c70cfe5b83ac9bbb3dae0554e653fe4d154c64665603e";
    };
    uvloop = {
      version = "0.24.0";
      wheel = "uvloop-0.24.0-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "7826b3a9b81656f85886cc2b704a01540e7e021c55aeed0c7772b0c70d77f8da";
      megabytes = 16;
    };
    vllm = {
      version = "0.23.0";
      wheel = "vllm-0.23.0-2-cp38-abi3-manylinux_2_28_aarch64.whl";
      sha256 = "b597c1c71e8732d751233942675c4d74f623743ac9262a505b256ce2ec97fe05";
      megabytes = 512;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.13" = "nvidia-cuda-runtime";
        "libnvrtc.so.13" = "nvidia-cuda-nvrtc";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
        "libtorch_python.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      loads = [ "libnuma.so.1" ];
      driver = true;
      atRunTime = {
        caches = {
          VLLM_CACHE_ROOT = "vllm";
        };
        warm = {
          vllm = [
            "deep_gemm/cache/*"
            "flashinfer_autotune_cache/*.json"
            "modelinfos/*.json"
            "torch_compile_cache/*"
            "!*/cache_key_factors.json"
            "!*/inductor_cache/??/*"
            "*/inductor_cache/??/*.best_config"
            "*/inductor_cache/??/*.py"
            "!*.lock"
          ];
        };
      };
    };
    watchfiles = {
      version = "1.3.0";
      wheel = "watchfiles-1.3.0-cp310-abi3-manylinux_2_17_aarch64.manylinux2014_aarch64.whl";
      sha256 = "4af9c464d410e8c44b58ddf1cbec7c3a02c1cb2c6c80df9c74659ba2fbda0ab5";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    websockets = {
      version = "17.4";
      wheel = "websockets-17.4-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "51adfc30f467077293a6695d8149bcef501c0728386f3a491054f835dadb60b2";
    };
    xgrammar = {
      version = "0.2.5.post1";
      wheel = "xgrammar-0.2.5.post1-cp312-cp312-manylinux_2_26_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "a9ed1f4f8d5073fee71760067d7453b0d5ed98158521bf40a6ffebeef3166129";
      megabytes = 64;
      links = {
        "libtvm_ffi.so" = "apache-tvm-ffi";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    yarl = {
      version = "1.25.1";
      wheel = "yarl-1.25.1-cp312-cp312-manylinux2014_aarch64.manylinux_2_17_aarch64.manylinux_2_28_aarch64.whl";
      sha256 = "4d781294bb815ecb5ea57ff6bbf8038e0a31a95fdf3e1788f66e0dc100d64b58";
    };
    z3-solver = {
      version = "4.15.4.0";
      wheel = "z3_solver-4.15.4.0-py3-none-manylinux_2_34_aarch64.whl";
      sha256 = "62c7e9cbdd711932301f29919ad9158de9b2f58b4d281dd259bbcd0a2f408ba1";
      megabytes = 32;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
  };
}
