# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
{
  format = 3;
  pname = "vllm-latest";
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
  project = "envs/vllm-latest";
  image = {
    capabilities = [ "video" ];
  };
  gpus = [ ];
  architectures = { };
  systemLibraries = {
    "libavcodec.so.62" = "libraries";
    "libavdevice.so.62" = "libraries";
    "libavfilter.so.11" = "libraries";
    "libavformat.so.62" = "libraries";
    "libavutil.so.60" = "libraries";
    "libfribidi.so.0" = "libraries";
    "libgcc_s.so.1" = "python";
    "libgomp.so.1.0.0" = "python";
    "libibverbs.so.1" = "libraries";
    "libmlx5.so.1" = "libraries";
    "libnuma.so.1" = "libraries";
    "libstdc++.so.6" = "python";
    "libswresample.so.6" = "libraries";
    "libswscale.so.9" = "libraries";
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
      version = "0.9.0";
      wheel = "annotated_types-0.9.0-py3-none-any.whl";
      sha256 = "aaec44242fa1ca64010f6ee8b9f5c19108ad9d0ffed1bdf51a6676c639261ed0";
    };
    anthropic = {
      version = "2.25.0";
      wheel = "anthropic-2.25.0-py3-none-any.whl";
      sha256 = "59470fb899e8312fccb0b63314d97787f8b5ac2b2298cf4c8c21afd29a010f2e";
      megabytes = 8;
    };
    anyio = {
      version = "4.17.0";
      wheel = "anyio-4.17.0-py3-none-any.whl";
      sha256 = "211f4001d0faeb9c51acbb0555f063aa074a1b19f93ae577af258c1a4b6db765";
    };
    apache-tvm-ffi = {
      version = "0.1.11";
      wheel = "apache_tvm_ffi-0.1.11-cp312-abi3-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "2843f084cdc94dedacd8b257a395a2b71b8a3dc7fc99711b148bf1d161983128";
      megabytes = 8;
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
      version = "26.2.0";
      wheel = "attrs-26.2.0-py3-none-any.whl";
      sha256 = "8ce5fc34601b12750c76ec11f80e940ae90a292b2f881d7f20a2a5a7a6a5f410";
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
      version = "6.4.0";
      wheel = "cbor2-6.4.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "b2c20808cdbd9fd22a0c729855c62c3ef3fe9aab7137d7ce33390642275384c0";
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
      version = "0.20.1";
      wheel = "compressed_tensors-0.20.1-py3-none-any.whl";
      sha256 = "15307c904904219cafcb57d55f16b1bd6baf108d0421b65dfa79eece01672382";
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
      version = "1.9.0";
      wheel = "cuda_tile-1.9.0-cp312-cp312-manylinux2014_x86_64.whl";
      sha256 = "eb3577b55881e6c10a1145e42d2e246ea976b860e95f84cc76fcf57bb4b481e8";
      driver = true;
    };
    cuda-toolkit = {
      version = "13.0.3.0";
      wheel = "cuda_toolkit-13.0.3.0-py2.py3-none-any.whl";
      sha256 = "d693caaa261214ddd7dbb60d68e71cbed884e68c2be7509778f3051da0b91c3f";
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
      version = "0.0.35";
      wheel = "fastapi_cli-0.0.35-py3-none-any.whl";
      sha256 = "612ad1d25e28c427ab6c9e74bc00093a5969c3edb6a0d60839b0ad8713146fae";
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
    flashinfer-python = {
      version = "0.7.6.post1";
      wheel = "flashinfer_python-0.7.6.post1-py3-none-any.whl";
      sha256 = "f5b75b707a27f4efd876ea3557d82411110d376acca1d0239355553b7d6c3608";
      megabytes = 512;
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
      version = "2.18.4";
      wheel = "httpcore2-2.18.4-py3-none-any.whl";
      sha256 = "e9f94085143ae194800c2bc0278a4be9e313cab3924ee456471f3fd05145cc4e";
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
      version = "2.18.4";
      wheel = "httpx2-2.18.4-py3-none-any.whl";
      sha256 = "4927c24567c854a0dc8b36fdfad0c112145d201b6471da55e033bb12a1a7f689";
    };
    huggingface-hub = {
      version = "2.9.0";
      wheel = "huggingface_hub-2.9.0-py3-none-any.whl";
      sha256 = "ef7a99c29ce9320f07957d608362496454dfaf1700d3e924d6a663ca762b3a35";
    };
    humming-kernels = {
      version = "0.1.20";
      wheel = "humming_kernels-0.1.20-cp310-abi3-manylinux_2_28_x86_64.whl";
      sha256 = "d4747cae223f81bb8d18bee766a5f41e67484a65bd665534fdbc8dc7adabd7c1";
      links = {
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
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
    instanttensor = {
      version = "0.2.2";
      wheel = "instanttensor-0.2.2-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "382954f2329fc085ff298ce0205a06ce0fc8c67a704fc032613931a5ae9018d5";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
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
    kernels = {
      version = "0.19.3";
      wheel = "kernels-0.19.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "93e947f89d41afb366e51578def8bc992ee8acb053e47ca4dd7199656037b40e";
      megabytes = 8;
      systemLibraries = [ "libgcc_s.so.1" ];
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
    meteorjson = {
      version = "3.13.0";
      wheel = "meteorjson-3.13.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "2cebda4463266ab9fa4cb7d6131412c4d3f3e99575a324b26e14648a8c7f196d";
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
    nccl-extensions = {
      version = "0.3.0";
      wheel = "nccl_extensions-0.3.0-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "b1b11e145b96726987a0c39fc3ebad81b969881412063df126503acf9516c87a";
      megabytes = 64;
      links = {
        "libnccl.so.2" = "nvidia-nccl-cu13";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    nccl4py = {
      version = "0.7.0";
      wheel = "nccl4py-0.7.0-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "f7cf4415688761121b03fb016e3dd618c026a6d7d3fb56523d9e30ca6f89c120";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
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
    # From the wheel: the provider's cublas 13.1.0.3 is older than the wheel's 13.1.1.3.
    nvidia-cublas = {
      version = "13.1.1.3";
      wheel = "nvidia_cublas-13.1.1.3-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "37936a16db8fe4ac1f065c2139360608a543a09275cb1a1af612e08cfa065436";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
    };
    # From the wheel: packages call this compiler wheel's files by their paths.
    nvidia-cuda-cccl = {
      version = "13.0.85";
      wheel = "nvidia_cuda_cccl-13.0.85-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "e0da7ad981f3a8aff08241b5bfc1af868742a63e2762f53a5171c492ef242649";
      megabytes = 64;
      cycle = [
        "nvidia-cuda-crt"
        "nvidia-cuda-nvcc"
        "nvidia-nvvm"
      ];
      driver = true;
    };
    # From the wheel: packages call this compiler wheel's files by their paths.
    nvidia-cuda-crt = {
      version = "13.0.88";
      wheel = "nvidia_cuda_crt-13.0.88-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "2c8043c7c9e02492716426e9919fc78d2c5b3b2a7a768a88e952676b08aa55a4";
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
    # From the wheel: packages call this compiler wheel's files by their paths.
    nvidia-cuda-nvcc = {
      version = "13.0.88";
      wheel = "nvidia_cuda_nvcc-13.0.88-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "56fe502eb77625a12f25172caa3cdddb4e4c8ba2c8c17dba44b164761b380f03";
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
    # From the wheel: only that very version, 9.24.0.43, would do, and the pinned toolkit has none.
    nvidia-cudnn-cu13 = {
      version = "9.24.0.43";
      wheel = "nvidia_cudnn_cu13-9.24.0.43-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "71f181cd810e90f9b6023b01186fe82d13d65f0ec098581ee201d39fad769e4b";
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
      version = "1.35.1";
      wheel = "nvidia_cudnn_frontend-1.35.1-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "77087c5d4a61f4a2003b754bd4a6d5033ae817dfa3affb07300a562940b2e219";
      megabytes = 128;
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
    # From the wheel: only that very version, 0.8.1, would do, and the pinned toolkit has none.
    nvidia-cusparselt-cu13 = {
      version = "0.8.1";
      wheel = "nvidia_cusparselt_cu13-0.8.1-py3-none-manylinux2014_x86_64.whl";
      sha256 = "786ce87568c303fadb5afcc7102d454cd3040d75f6f8626f5db460d1871f4dd0";
      megabytes = 64;
      systemLibraries = [ "libgcc_s.so.1" ];
      driver = true;
      exposed = true;
    };
    nvidia-cutlass-dsl = {
      version = "4.8.0";
      wheel = "nvidia_cutlass_dsl-4.8.0-py3-none-any.whl";
      sha256 = "24f996e0e5fa88c8b417f4893e615af135bdfdfdbdbed7e239faf36a88df711b";
      atRunTime = {
        caches = {
          CUTE_DSL_CACHE_DIR = "cute-dsl";
        };
      };
    };
    nvidia-cutlass-dsl-libs-base = {
      version = "4.8.0";
      wheel = "nvidia_cutlass_dsl_libs_base-4.8.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "5bdc80989b0fbbac3d58960057e74e2ce8676fafa76b852d9422b9c4b9b74bdd";
      megabytes = 8;
      driver = true;
    };
    nvidia-cutlass-dsl-libs-core = {
      version = "4.8.0";
      wheel = "nvidia_cutlass_dsl_libs_core-4.8.0-py3-none-any.whl";
      sha256 = "b32716d2ed10c185cdbbb6b5c6fca26a3113a60e6e2fe4e2f0cb15966422b621";
      megabytes = 4;
    };
    nvidia-cutlass-dsl-libs-cu12 = {
      version = "4.8.0";
      wheel = "nvidia_cutlass_dsl_libs_cu12-4.8.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "2374cfdff635ceaf7e2c5bd17b4beb410830420a4fd65b12b7f24b5d5cbb9d4c";
      megabytes = 128;
      driver = true;
    };
    nvidia-cutlass-dsl-libs-cu13 = {
      version = "4.8.0";
      wheel = "nvidia_cutlass_dsl_libs_cu13-4.8.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "463cd7f0c452ffeeecb530a15aeb1b10cbbd2c8da6c5aa2fecf65f836258a732";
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
    # From the wheel: only that very version, 2.30.7, would do, and the pinned toolkit has none.
    nvidia-nccl-cu13 = {
      version = "2.30.7";
      wheel = "nvidia_nccl_cu13-2.30.7-py3-none-manylinux_2_18_x86_64.whl";
      sha256 = "cefa7fdb9710efd0f39c5f1be1d61ff6fc9a996c451265bd7fbdcf9455ed4b50";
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
    # From the wheel: the provider's nvjitlink 13.0.88 is older than the wheel's 13.5.79.
    nvidia-nvjitlink = {
      version = "13.5.79";
      wheel = "nvidia_nvjitlink-13.5.79-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "a5921ccc7a3b110952e60bfac6b4886d296f526d51c07beeef7e51113651dcf0";
      megabytes = 64;
      driver = true;
      exposed = true;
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
    # From the wheel: packages call this compiler wheel's files by their paths.
    nvidia-nvvm = {
      version = "13.0.88";
      wheel = "nvidia_nvvm-13.0.88-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "c5f41ffeb6466944a026dfa5317d7d85355c119bbec279205d22f1869d1054e0";
      megabytes = 64;
      partOf = "nvidia-cuda-cccl";
      driver = true;
    };
    nvtx = {
      version = "0.2.15";
      wheel = "nvtx-0.2.15-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "3ca8030a6d197952318013dd1c12c22da1d4b9feb76ba72e0fcd449961183c2c";
    };
    openai = {
      version = "3.77.0";
      wheel = "openai-3.77.0-py3-none-any.whl";
      sha256 = "c3681a5d0a06f008d4f7e739305813d51a860b6344aa8271846315f1fab8929d";
      megabytes = 8;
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
      version = "0.67b2";
      wheel = "opentelemetry_exporter_http_transport-0.67b2-py3-none-any.whl";
      sha256 = "028d48b43a204239f703361310256562f93632de60123f11c349c65376b74f99";
    };
    opentelemetry-exporter-otlp = {
      version = "1.46.2";
      wheel = "opentelemetry_exporter_otlp-1.46.2-py3-none-any.whl";
      sha256 = "679f8c866c991079c46cdde762c5ecc4bd3451f3cf3b997031fb84f1aa037fe2";
    };
    opentelemetry-exporter-otlp-common = {
      version = "0.67b2";
      wheel = "opentelemetry_exporter_otlp_common-0.67b2-py3-none-any.whl";
      sha256 = "8be5c186b010caef4bc3713f8736d4c46cd08f9c9d2f0c9501a2776c65dfbde8";
    };
    opentelemetry-exporter-otlp-proto-common = {
      version = "1.46.2";
      wheel = "opentelemetry_exporter_otlp_proto_common-1.46.2-py3-none-any.whl";
      sha256 = "7015dd787cf1bd9ae1fe6f3b4069162f080ecb3e13b487357d1fad8e6e3d552d";
    };
    opentelemetry-exporter-otlp-proto-grpc = {
      version = "1.46.2";
      wheel = "opentelemetry_exporter_otlp_proto_grpc-1.46.2-py3-none-any.whl";
      sha256 = "d02e86f86c8349854024d5114a15fe2bae6c2ead09856cc1cb5d203c27f1db60";
    };
    opentelemetry-exporter-otlp-proto-http = {
      version = "1.46.2";
      wheel = "opentelemetry_exporter_otlp_proto_http-1.46.2-py3-none-any.whl";
      sha256 = "3a1d6fe871a6977a0a1cef5c2d55015b6e3cea62b0ef8e761bd55ed25a999b13";
    };
    opentelemetry-proto = {
      version = "1.46.2";
      wheel = "opentelemetry_proto-1.46.2-py3-none-any.whl";
      sha256 = "541730434c7e286b36add8f6cb9ec999e5ba9d005486e2542d5abe6cab540872";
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
    oss-harmony = {
      version = "0.0.12";
      wheel = "oss_harmony-0.0.12-cp38-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "d49afad3d5deeaa0ce95a51e7c86f90d1630d36cea3ebd4a8542d214b97cecd7";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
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
    portalocker = {
      version = "4.5.0";
      wheel = "portalocker-4.5.0-py3-none-any.whl";
      sha256 = "a7155dbbf4b07379980cc01bd2cd367bbb5fcf9646703cd9193ed364a9730c1a";
    };
    prometheus-client = {
      version = "0.27.0";
      wheel = "prometheus_client-0.27.0-py3-none-any.whl";
      sha256 = "1698cdc725dec6256cc9e7080217907ac8dd6cc7fa580eefd11af72c9db10b78";
    };
    prometheus-fastapi-instrumentator = {
      version = "8.1.1";
      wheel = "prometheus_fastapi_instrumentator-8.1.1-py3-none-any.whl";
      sha256 = "2bcbf35b989c295df4fd28a6f65f520cb5548b84816fcc7b81a44ba61708a92d";
    };
    propcache = {
      version = "0.5.4";
      wheel = "propcache-0.5.4-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "2814ecd8e818f487bee4b0f921bc4d1c176cc5fc71ac0f072d0fa67eda4ac14b";
    };
    protobuf = {
      version = "7.36.1";
      wheel = "protobuf-7.36.1-cp310-abi3-manylinux2014_x86_64.whl";
      sha256 = "97198b77e369a0abd8e262b8f6c7266c55ddb796a3a12c76d7b8881188ed83aa";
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
      version = "1.6.0";
      wheel = "pybase64-1.6.0-cp312-cp312-manylinux1_x86_64.manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "de04efec3759592113f6e3c67f0a29656bad4cb05b373e94e0939edeb8fa9dc7";
      systemLibraries = [ "libgcc_s.so.1" ];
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
    pynvvideocodec = {
      version = "3.0.0";
      wheel = "pynvvideocodec-3.0.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "c914ebf8745be2fcc1d112e109ea76317478e6d46ed2946afe704cf2a7687f2f";
      megabytes = 32;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      driver = true;
    };
    python-dotenv = {
      version = "1.2.5";
      wheel = "python_dotenv-1.2.5-py3-none-any.whl";
      sha256 = "073c49d7fb901a4825ab4a42bb8c4b18e1a13b7b920344888a6f40dc1f9ae300";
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
      version = "0.6.5";
      wheel = "quack_kernels-0.6.5-py3-none-any.whl";
      sha256 = "df1ddd31366c82eb9692fe087c671209189dcbde53c909c81a865d4ee66b158d";
    };
    referencing = {
      version = "0.37.0";
      wheel = "referencing-0.37.0-py3-none-any.whl";
      sha256 = "381329a9f99628c9069361716891d34ad94af76e461dcb0335825aecc7692231";
    };
    regex = {
      version = "2026.12.32";
      wheel = "regex-2026.12.32-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "f4db3658418f57d400773c31d46668ceff2386bab083837f73ea79ec542f4f11";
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
      version = "2026.12.2";
      wheel = "rpds_py-2026.12.2-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "766949b55603920e450a9f38025af80cedd35d0af0237162067d929efa82aa9f";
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
      version = "5.0.1";
      wheel = "sse_starlette-5.0.1-py3-none-any.whl";
      sha256 = "1304e33a72c74c4f226f8dd14a4954906689d0e634c56d9a047f53b0096e3dd3";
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
      version = "0.1.12";
      wheel = "tilelang-0.1.12-cp38-abi3-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "bbeb5573cbe2544a51a5c9a6cc737c5e3b5c2d95411caa3687fd9b08eb9d5f97";
      megabytes = 128;
      links = {
        "libtvm_ffi.so" = "apache-tvm-ffi";
        "libz3.so.4.15" = "z3-solver";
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
      version = "0.23.3";
      wheel = "tokenizers-0.23.3-cp310-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "376851d22bcf9d650a5c3090bb83e6cf9e895fbf0595369fa4cd43c1f69b5f87";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    tokenspeed-mla = {
      version = "2.0.3";
      wheel = "tokenspeed_mla-2.0.3-py3-none-any.whl";
      sha256 = "576ce91e861598347f09c429fe41269863d351bf3de8410a845dae39fa172e4a";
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
    tomlkit = {
      version = "0.15.3";
      wheel = "tomlkit-0.15.3-py3-none-any.whl";
      sha256 = "a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1";
    };
    torch = {
      version = "2.14.0";
      wheel = "torch-2.14.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "fecffb58f51fd643d213acd68da21cc3fc19bea05a3bc64b4ee55128f47a4963";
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
      version = "2.11.1";
      wheel = "torchaudio-2.11.1-py3-none-manylinux_2_28_x86_64.whl";
      sha256 = "0173b5b51e1368aa88de3cbe4e98508b5e9df4d8d59356c4e1fbc830c96191ef";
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
    torchcodec = {
      version = "1.0.0";
      wheel = "torchcodec-1.0.0-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "8c6e3b826fe8ba9250cf40887a728df15637a251edf0ee18dfee04f733b553da";
      megabytes = 16;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.13" = "nvidia-cuda-runtime";
        "libnvrtc.so.13" = "nvidia-cuda-nvrtc";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
      };
      systemLibraries = [
        "libavcodec.so.62"
        "libavdevice.so.62"
        "libavfilter.so.11"
        "libavformat.so.62"
        "libavutil.so.60"
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libswresample.so.6"
        "libswscale.so.9"
        "libz.so.1"
      ];
      optionalPlugins = [
        "torchcodec/libtorchcodec_core4.so"
        "torchcodec/libtorchcodec_core5.so"
        "torchcodec/libtorchcodec_core6.so"
        "torchcodec/libtorchcodec_core7.so"
        "torchcodec/libtorchcodec_core9.so"
        "torchcodec/libtorchcodec_custom_ops4.so"
        "torchcodec/libtorchcodec_custom_ops5.so"
        "torchcodec/libtorchcodec_custom_ops6.so"
        "torchcodec/libtorchcodec_custom_ops7.so"
        "torchcodec/libtorchcodec_custom_ops9.so"
        "torchcodec/libtorchcodec_heic.so"
      ];
      driver = true;
    };
    torchvision = {
      version = "0.29.2";
      wheel = "torchvision-0.29.2-py3-none-manylinux_2_28_x86_64.whl";
      sha256 = "0875f7a23bd298813240f716c56df44ce72ddb45146589442a38edd0e1f59637";
      megabytes = 16;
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
    tqdm = {
      version = "4.70.2";
      wheel = "tqdm-4.70.2-py3-none-any.whl";
      sha256 = "5420da0446299e28e4ffacbf567e78f76c304202c830ce2d8333284137ec592e";
    };
    transformers = {
      version = "5.27.1";
      wheel = "transformers-5.27.1-py3-none-any.whl";
      sha256 = "fa82934c056b7cbec8f5db14b2a9ed6ea80ca9e61594f35e434ce208ed5f3ca8";
      megabytes = 32;
    };
    triton = {
      version = "3.8.0";
      wheel = "triton-3.8.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "e91ffa46d095b252248297292dd22bcbacd53a125a0c2eefbbbf74925a320bc3";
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
      version = "0.35.0";
      wheel = "typer-0.35.0-py3-none-any.whl";
      sha256 = "4c7dfb45d9c21c77873d92bbe2f43d0f13d32a5ecfe4c4ba9fa54c287ecd640e";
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
      version = "0.36.0";
      wheel = "vllm-0.36.0-cp311-abi3-manylinux_2_28_x86_64.whl";
      sha256 = "5c3646be753395bb16f0f393ff9d9c4b2200037fa76ecf3438d0cbc8d08ca675";
      megabytes = 256;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.13" = "nvidia-cuda-runtime";
        "libnvrtc.so.13" = "nvidia-cuda-nvrtc";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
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
      version = "0.2.9";
      wheel = "xgrammar-0.2.9-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "3326c9fb5864922fde7b52efea9c7e83b91a8f5bf81dbb5f5164d23410dfdae4";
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
