# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
{
  format = 3;
  pname = "vllm-env";
  version = "0.1.0";
  system = "pinned";
  platform = "x86_64-linux";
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
  systemLibraries = {
    "libfribidi.so.0" = "libraries";
    "libgcc_s.so.1" = "python";
    "libgomp.so.1.0.0" = "python";
    "libibverbs.so.1" = "libraries";
    "libmlx5.so.1" = "libraries";
    "libnuma.so.1" = "libraries";
    "libpython3.12.so.1.0" = "python";
    "libstdc++.so.6" = "python";
    "libz.so.1" = "python";
  };
  tools = {
    installer = {
      wheel = "installer-1.1.0-py3-none-any.whl";
      sha256 = "f55f5728ff61d3dd54dbc5a397cf3f7307cb64b180c20b72afbebf01c9e2c8a0";
    };
    isal = {
      wheel = "isal-1.9.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "98cc2ca8a16fbdb5d088df3496e3fe3fd1780635f51fe15774e6712c69b9bfe8";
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
      wheel = "aiohttp-3.14.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "20f085697d7e911f1f73c43ed03fafbed1e7121797e2eb5428efa80398060584";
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
      wheel = "apache_tvm_ffi-0.1.9-cp312-abi3-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "f45eb43499acac45ff6c93564f0ff2d3ca27b69656d540fd56ce59d51c0b4c65";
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
      wheel = "blake3-1.0.12-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "eb6d54ee4e770d6e486cc5a1a3d9894c0789b19ea961c04956d6d3891e7bda7b";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    cachetools = {
      version = "8.0.5";
      wheel = "cachetools-8.0.5-py3-none-any.whl";
      sha256 = "bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6";
    };
    cbor2 = {
      version = "6.3.0";
      wheel = "cbor2-6.3.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "4f160b662059cc30ced4436fca332f4c27d0259698a5bde8373c9c6f829aabdf";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    certifi = {
      version = "2026.10.19.post1";
      wheel = "certifi-2026.10.19.post1-py3-none-any.whl";
      sha256 = "1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2";
    };
    cffi = {
      version = "2.1.1";
      wheel = "cffi-2.1.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "c1453022f490d2459a11819d83ad1d586e9ff65a12ac3e705ffebd46d3685dcf";
    };
    charset-normalizer = {
      version = "3.5.3";
      wheel = "charset_normalizer-3.5.3-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "e5e4785d8a0adeadfbdf75f4efc357911842674651cbafd7e97f69b11ec3cbc6";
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
      wheel = "cryptography-51.0.1-cp311-abi3-manylinux_2_34_x86_64.whl";
      sha256 = "17805e0fa1d90997b0841d4091e7f96b333af9ad5807f6dfee3ea2e630f5ed54";
      megabytes = 8;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    cuda-bindings = {
      version = "13.5.1";
      wheel = "cuda_bindings-13.5.1-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "fb2dc7ec757658eaa49cabb6cc940fef6c52e896dfd1c26e13f34f389240e31b";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    cuda-core = {
      version = "1.3.1";
      wheel = "cuda_core-1.3.1-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "20860d7953dcdf8c01c649f0b3f89d06b0d8ecd20937075f35df61e75af597f5";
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
      wheel = "cuda_tile-1.3.0-cp312-cp312-manylinux2014_x86_64.whl";
      sha256 = "e4865acbff1172aaee304bf9c550586088d8b4545a384423597a590899386709";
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
      wheel = "fastar-0.12.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "deb0b3882626832361dd0fcee1f4ef1c6e2a7aaa4165e51c86ae0bab95caccd6";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    fastsafetensors = {
      version = "0.5.0";
      wheel = "fastsafetensors-0.5.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "cf8085203d83abbf2ea37edfb4b007cf1de521ab1cd29b46935f611d68c80d7d";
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
      wheel = "frozenlist-1.8.0-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "494a5952b1c597ba44e0e78113a7266e656b9794eec897b19ead706bd7074383";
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
      wheel = "grpcio-1.86.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "9c0c24336610a4a02607336b73ddd12d8751cbff6fb1d6e3ba937ef30a3bffb5";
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
      wheel = "hf_xet-1.8.2-cp38-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "37ca99065226ae1795d51108603d3b7822e2f95b6e643aa10a10ab59d0704802";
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
      wheel = "httptools-0.9.0-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "3e3201fe4d46e0d15d7ff9fafc94a605da9eb82d2c5b9837f0368acb325481f1";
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
      wheel = "ijson-3.6.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "c14d568d31a322e8ed7e9735f6e355608a23cc6ff4b5da843515089dae4cbf5f";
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
      wheel = "jiter-0.21.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "3fcc29e0ed1e29888b5309ff1e36fa93214b3192dd6cc618bdc345057f198b85";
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
      wheel = "llguidance-1.7.6-cp39-abi3-manylinux_2_31_x86_64.whl";
      sha256 = "ceec951d29a74309984e3be0fe7f5f56c1362434cd937abd517b259a60908b1e";
      megabytes = 4;
    };
    llvmlite = {
      version = "0.47.0";
      wheel = "llvmlite-0.47.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "5853bf26160857c0c2573415ff4efe01c4c651e59e2c55c2a088740acfee51cd";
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
      wheel = "markupsafe-3.0.4-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "8e124f974786f831d6043728e38296969d3579db8896fe004682f5758e613581";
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
      wheel = "ml_dtypes-0.7.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "3c4e47f553a04d33886160a9600e2313e5bee8c1c3da997baa23c8fecbfab189";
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
      wheel = "msgspec-0.23.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "c08f294663135183bd633efd843645687285a445054a876c37506d4e9de7d80b";
    };
    multidict = {
      version = "7.3.0";
      wheel = "multidict-7.3.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "74345602d05f983cf0aace8a92f5bb47a33c4f3a7a5db57dbfe46850ec75b5b5";
    };
    networkx = {
      version = "3.7";
      wheel = "networkx-3.7-py3-none-any.whl";
      sha256 = "e3fd2c13a7814cee3746340d8d7f8598a67f16a58bf47fb7f8793fab6efca1b0";
      megabytes = 4;
    };
    ninja = {
      version = "1.13.2";
      wheel = "ninja-1.13.2-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "65a24341b5ac09fcadcc37082660be40a94174e51a937fabf6e2cae26225fa2c";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    numba = {
      version = "0.65.0";
      wheel = "numba-0.65.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "a52d92ffd297c10364bce60cd1fcb88f99284ab5df085f2c6bcd1cb33b529a6f";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libgomp.so.1.0.0"
        "libstdc++.so.6"
      ];
      optionalPlugins = [ "numba/np/ufunc/tbbpool.cpython-312-x86_64-linux-gnu.so" ];
    };
    numpy = {
      version = "2.3.5";
      wheel = "numpy-2.3.5-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "0d8163f43acde9a73c2a33605353a4f1bc4798745a8b1d73183b28e5b435ae28";
      megabytes = 32;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
    };
    # From the provider: the provider's 13.1.0.3 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 13.1.0.3.
    nvidia-cublas = {
      version = "13.1.0.3";
      wheel = "nvidia_cublas-13.1.0.3-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cublas";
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
      wheel = "nvidia_cuda_cccl-13.3.5.0.6-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "d5230098fa2df5021e1a00c0c4eee41797671a91119d31e892463e5ccf3ee326";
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
      wheel = "nvidia_cuda_crt-13.5.79-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "3f0bb34086652b99925eba59087b095fd10d5f9569c25bcb73e666ba4ebebb94";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      driver = true;
    };
    # From the provider: the provider's 13.0.85 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 13.0.85.
    nvidia-cuda-cupti = {
      version = "13.0.85";
      wheel = "nvidia_cuda_cupti-13.0.85-py3-none-manylinux_2_25_x86_64.whl";
      sha256 = "4eb01c08e859bf924d222250d2e8f8b8ff6d3db4721288cf35d14252a4d933c8";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cuda-cupti";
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
      wheel = "nvidia_cuda_nvcc-13.2.86-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "7d3f56c8d705bad35bbba69eb0470d90856fd5d4dc48c6a6173aaf1e9f887cf5";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    # From the provider: the provider's 13.0.88 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 13.0.88.
    nvidia-cuda-nvrtc = {
      version = "13.0.88";
      wheel = "nvidia_cuda_nvrtc-13.0.88-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cuda-nvrtc";
      };
      shim = {
        sonames = [
          "libnvrtc-builtins.alt.so.13.0"
          "libnvrtc-builtins.so.13.0"
          "libnvrtc.alt.so.13"
          "libnvrtc.so.13"
        ];
        libraries = [
          "nvidia/cu13/lib/libnvrtc-builtins.alt.so.13.0"
          "nvidia/cu13/lib/libnvrtc-builtins.so.13.0"
          "nvidia/cu13/lib/libnvrtc.alt.so.13"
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
    # From the provider: the provider's 13.0.96 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 13.0.96.
    nvidia-cuda-runtime = {
      version = "13.0.96";
      wheel = "nvidia_cuda_runtime-13.0.96-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cuda-runtime";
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
      wheel = "nvidia_cuda_tileiras-13.2.86-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "832f360aa8ce478ff878c4e6630cd767349a597ea54382e7c07a835b0daead96";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      driver = true;
    };
    # From the wheel: only that very version, 9.19.0.56, would do, and the pinned toolkit has none.
    nvidia-cudnn-cu13 = {
      version = "9.19.0.56";
      wheel = "nvidia_cudnn_cu13-9.19.0.56-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      driver = true;
      exposed = true;
    };
    nvidia-cudnn-frontend = {
      version = "1.28.0";
      wheel = "nvidia_cudnn_frontend-1.28.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "335c916be758a8d5533104e04fc4a15f9c30a419b103ecd2b6fd0d23e1d532e4";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    # From the provider: the provider's 12.0.0.61 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 12.0.0.61.
    nvidia-cufft = {
      version = "12.0.0.61";
      wheel = "nvidia_cufft-12.0.0.61-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "6c44f692dce8fd5ffd3e3df134b6cdb9c2f72d99cf40b62c32dde45eea9ddad3";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cufft";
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
    # From the provider: the provider's 1.15.1.6 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 1.15.1.6.
    nvidia-cufile = {
      version = "1.15.1.6";
      wheel = "nvidia_cufile-1.15.1.6-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "08a3ecefae5a01c7f5117351c64f17c7c62efa5fffdbe24fc7d298da19cd0b44";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cufile";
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
    # From the provider: the provider's 10.4.0.35 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 10.4.0.35.
    nvidia-curand = {
      version = "10.4.0.35";
      wheel = "nvidia_curand-10.4.0.35-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "curand";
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
    # From the provider: the provider's 12.0.4.66 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 12.0.4.66.
    nvidia-cusolver = {
      version = "12.0.4.66";
      wheel = "nvidia_cusolver-12.0.4.66-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "0a759da5dea5c0ea10fd307de75cdeb59e7ea4fcb8add0924859b944babf1112";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cusolver";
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
    # From the provider: the provider's 12.6.3.3 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 12.6.3.3.
    nvidia-cusparse = {
      version = "12.6.3.3";
      wheel = "nvidia_cusparse-12.6.3.3-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "2b3c89c88d01ee0e477cb7f82ef60a11a4bcd57b6b87c33f789350b59759360b";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cusparse";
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
    # From the wheel: only that very version, 0.8.0, would do, and the pinned toolkit has none.
    nvidia-cusparselt-cu13 = {
      version = "0.8.0";
      wheel = "nvidia_cusparselt_cu13-0.8.0-py3-none-manylinux2014_x86_64.whl";
      sha256 = "25e30a8a7323935d4ad0340b95a0b69926eee755767e8e0b1cf8dd85b197d3fd";
      megabytes = 64;
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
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
      wheel = "nvidia_cutlass_dsl_libs_base-4.5.2-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "15ef6a59193667e663934ef4873f8ccad37455e9b7c3c419c3072113b8aedf61";
      megabytes = 128;
      driver = true;
    };
    nvidia-cutlass-dsl-libs-cu13 = {
      version = "4.5.2";
      wheel = "nvidia_cutlass_dsl_libs_cu13-4.5.2-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "80f0cd402e0f1d1571e5aed33bfa17dbc9cb90cc5b1352f0f806b4788558e80e";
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
    # From the wheel: only that very version, 2.28.9, would do, and the pinned toolkit has none.
    nvidia-nccl-cu13 = {
      version = "2.28.9";
      wheel = "nvidia_nccl_cu13-2.28.9-py3-none-manylinux_2_18_x86_64.whl";
      sha256 = "e4553a30f34195f3fa1da02a6da3d6337d28f2003943aa0a3d247bbc25fefc42";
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
    # From the provider: the provider's 13.0.88 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 13.0.88.
    nvidia-nvjitlink = {
      version = "13.0.88";
      wheel = "nvidia_nvjitlink-13.0.88-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "13a74f429e23b921c1109976abefacc69835f2f433ebd323d3946e11d804e47b";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "nvjitlink";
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
    # From the wheel: only that very version, 3.4.5, would do, and the pinned toolkit has none.
    nvidia-nvshmem-cu13 = {
      version = "3.4.5";
      wheel = "nvidia_nvshmem_cu13-3.4.5-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "290f0a2ee94c9f3687a02502f3b9299a9f9fe826e6d0287ee18482e78d495b80";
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
    # From the provider: the provider's 13.0.85 is of CUDA 13.0, has the same sonames, and is no
    # older than the wheel's 13.0.85.
    nvidia-nvtx = {
      version = "13.0.85";
      wheel = "nvidia_nvtx-13.0.85-py3-none-manylinux1_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "4936d1d6780fbe68db454f5e72a42ff64d1fd6397df9f363ae786930fd5c1cd4";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "nvtx";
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
      wheel = "nvidia_nvvm-13.2.86-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "a9244f3209922d655612c11ebb4117ea1f80983cb2b215c9cccded127282cebc";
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
      wheel = "openai_harmony-0.0.8-cp38-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "c007d277218a50db8839e599ed78e0fffe5130f614c3f6d93ae257f282071a29";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    opencv-python-headless = {
      version = "5.1.0.95";
      wheel = "opencv_python_headless-5.1.0.95-cp37-abi3-manylinux_2_28_x86_64.whl";
      sha256 = "7d387d4a64abe0c737440d38b5a90822f9bbcc10c8ce06a35904d6ecf7a2fb30";
      megabytes = 128;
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
      wheel = "outlines_core-0.2.14-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "3bb2060c240c4507f334965a8948dbeeb22007560d797f6debd92346c0b620cb";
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
      wheel = "pillow-13.0.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "42d63be3af4f9b951b199b0a9d23365d37ab14687e6d77b74940432c8515c4ca";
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
      wheel = "propcache-0.5.4-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "2814ecd8e818f487bee4b0f921bc4d1c176cc5fc71ac0f072d0fa67eda4ac14b";
    };
    protobuf = {
      version = "7.37.1";
      wheel = "protobuf-7.37.1-cp310-abi3-manylinux2014_x86_64.whl";
      sha256 = "bd78ca54d30a0569dafd4230d20891906145c06a98343e83bf71b186fca81417";
      systemLibraries = [ "libstdc++.so.6" ];
    };
    psutil = {
      version = "7.2.2";
      wheel = "psutil-7.2.2-cp36-abi3-manylinux2010_x86_64.manylinux_2_12_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "076a2d2f923fd4821644f5ba89f059523da90dc9014e85f8e45a5774ca5bc6f9";
    };
    py-cpuinfo = {
      version = "9.0.0";
      wheel = "py_cpuinfo-9.0.0-py3-none-any.whl";
      sha256 = "859625bc251f64e21f077d099d4162689c762b5d6a4c3c97553d56241c9674d5";
    };
    pybase64 = {
      version = "1.5.3";
      wheel = "pybase64-1.5.3-cp312-cp312-manylinux1_x86_64.manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "a60b8c18ad944fd732a70dd6db071ecd99ea1190876726dd12010d5dd66b5356";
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
      wheel = "pydantic_core-2.50.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "470bbc2495367f60d3ca849a8039e4c164701d10637e7743f4427d92651bdb6d";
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
      wheel = "pyyaml-6.0.5-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "16aa9de7f6e3f71936a4bd131b00fe968a35c5964ae7a2af6395c69686860426";
    };
    pyzmq = {
      version = "27.3.0";
      wheel = "pyzmq-27.3.0-cp312-abi3-manylinux_2_26_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "858fe25231e0fd8612da142efde019faa5ef63fa150a821a27870e791b38c798";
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
      wheel = "regex-2026.12.23-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "9d93b0d92db32b85b124d2c00d48744485b9b82038fa7817722b647819424eab";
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
      wheel = "rignore-0.8.1-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "2e68cfc4ee0a2909952af2aebd608d1cd22f7d1cdce332cb0b5ea3762939865d";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    rpds-py = {
      version = "2026.9.1";
      wheel = "rpds_py-2026.9.1-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "addeda51556dac7c1a2f14cda62db8b621cd12afba3091d03a96c72932387eab";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    safetensors = {
      version = "0.8.0";
      wheel = "safetensors-0.8.0-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "fd6f3f93c9a0a7cc2788ee63fb763353d4bd2e89b0751bc78fcf7dda00bea774";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    sentencepiece = {
      version = "0.2.3";
      wheel = "sentencepiece-0.2.3-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "cc3189b79c1ffda767f71b04238c27ac746f3b7abc263eab9a41c4cf46aee49e";
      megabytes = 4;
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
      wheel = "setproctitle-1.3.8-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "4a765e0c80a2453480be27c4fc22ba1c0771867040c5f91e4221940d78a4abfb";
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
      wheel = "tiktoken-0.14.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "7896eea257fe497a2b7134474d909156c6744ce8da35bce88011a960e008aa0d";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    tilelang = {
      version = "0.1.9";
      wheel = "tilelang-0.1.9-cp38-abi3-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "4bbccfe9035aed775ffafb6dc25a5994504b24e2c5d95d0f39643edfafa7bf12";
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
      wheel = "tokenizers-0.22.2-cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "369cc9fc8cc10cb24143873a0d95438bb8ee257bb80c71989e3ee290e8d72c67";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    tokenspeed-mla = {
      version = "0.1.2";
      wheel = "tokenspeed_mla-0.1.2-py3-none-manylinux_2_28_x86_64.whl";
      sha256 = "c9466a351fe039792e56cf49f3e79744c1dc28c7af10306a02e62b8e92fa5985";
      links = {
        "libcute_dsl_runtime.so" = "nvidia-cutlass-dsl-libs-base";
        "libtvm_ffi.so" = "apache-tvm-ffi";
      };
    };
    tokenspeed-triton = {
      version = "3.9.10.post20261216";
      wheel = "tokenspeed_triton-3.9.10.post20261216-cp312-abi3-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "5906eff065c1136c3f341ff956be46dd2b00251e104b41d2abfebb4567a1c8f0";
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
      wheel = "torch-2.11.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "0f68f4ac6d95d12e896c3b7a912b5871619542ec54d3649cf48cc1edd4dd2756";
      megabytes = 1024;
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
      wheel = "torch_c_dlpack_ext-0.1.5-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "e6f9da4bb9af70e27facc777458be62e10dbbbddda7672d16138db0553c5a524";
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
      wheel = "torchaudio-2.11.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "6503c0bdb29daf2e6281bb70ea2dfe2c3553b782b619eb5d73bdadd8a3f7cecf";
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
      wheel = "torchvision-0.26.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "d61a5abb6b42a0c0c311996c2ac4b83a94418a97182c83b055a2a4ae985e05aa";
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
      wheel = "triton-3.6.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "74caf5e34b66d9f3a429af689c1c7128daba1d8208df60e81106b115c00d6fca";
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
      wheel = "uv-0.13.15-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    uvicorn = {
      version = "0.58.0";
      wheel = "uvicorn-0.58.0-py3-none-any.whl";
      sha256 = "438461e63406d4d7688c70cfe5b83ac9bbb3dae0554e653fe4d154c64665603e";
    };
    uvloop = {
      version = "0.24.0";
      wheel = "uvloop-0.24.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "d4b46b9b381bdab5fcd12b0757a96333c8c89b5ea97613a73b71f9ffef8d9956";
      megabytes = 8;
    };
    vllm = {
      version = "0.23.0";
      wheel = "vllm-0.23.0-2-cp38-abi3-manylinux_2_28_x86_64.whl";
      sha256 = "872aeb7c36a1ea942216af067ce870ffdf960804e829367e1b4eb36d4831c03c";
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
      wheel = "watchfiles-1.3.0-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "b5768b49e426fd5b550b012c866db347cdf15c398ef98dc557b6e6b72fa74cd1";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    websockets = {
      version = "17.4";
      wheel = "websockets-17.4-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "9ae1429ee9e52b139167ed0169757806a27ed7307e942e8c62037a9184e9843b";
    };
    xgrammar = {
      version = "0.2.5.post1";
      wheel = "xgrammar-0.2.5.post1-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "8df76e57eabf0576023826bd179dd2dddb56c1663dab74fd64086452487b795b";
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
      wheel = "yarl-1.25.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "c6f117789d22dce188e5754e8bc65b7e6ebf8cb73963b9fa761f672a5883769d";
    };
    z3-solver = {
      version = "4.15.4.0";
      wheel = "z3_solver-4.15.4.0-py3-none-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "7e103a6f203f505b8b8b8e5c931cc407c95b61556512d4921c1ddc0b3f41b08e";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
  };
}
