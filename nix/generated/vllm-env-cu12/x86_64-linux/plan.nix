# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
{
  format = 3;
  pname = "vllm-env-cu12";
  version = "0.1.0";
  system = "pinned";
  platform = "x86_64-linux";
  python = "3.12";
  cuda = "12.8";
  jit = true;
  imports = [
    "flashinfer"
    "vllm"
  ];
  scripts = [ ];
  project = "envs/vllm-cu12";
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
    aiohappyeyeballs = {
      version = "2.6.1";
      wheel = "aiohappyeyeballs-2.6.1-py3-none-any.whl";
      sha256 = "f349ba8f4b75cb25c99c5c2d84e997e485204d2902a9597802b0371f09331fb8";
    };
    aiohttp = {
      version = "3.13.3";
      wheel = "aiohttp-3.13.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "9ae8dd55c8e6c4257eae3a20fd2c8f41edaea5992ed67156642493b8daf3cecc";
      megabytes = 4;
    };
    aiosignal = {
      version = "1.4.0";
      wheel = "aiosignal-1.4.0-py3-none-any.whl";
      sha256 = "053243f8b92b990551949e63930a839ff0cf0b0ebbe0597b0f3fb19e1a0fe82e";
    };
    annotated-doc = {
      version = "0.0.4";
      wheel = "annotated_doc-0.0.4-py3-none-any.whl";
      sha256 = "571ac1dc6991c450b25a9c2d84a3705e2ae7a53467b5d111c24fa8baabbed320";
    };
    annotated-types = {
      version = "0.7.0";
      wheel = "annotated_types-0.7.0-py3-none-any.whl";
      sha256 = "1f02e8b43a8fbbc3f3e0d4f0f4bfc8131bcb4eebe8849b8e5c773f3a1c582a53";
    };
    anthropic = {
      version = "0.86.0";
      wheel = "anthropic-0.86.0-py3-none-any.whl";
      sha256 = "9d2bbd339446acce98858c5627d33056efe01f70435b22b63546fe7edae0cd57";
    };
    anyio = {
      version = "4.12.1";
      wheel = "anyio-4.12.1-py3-none-any.whl";
      sha256 = "d405828884fc140aa80a3c667b8beed277f1dfedec42ba031bd6ac3db606ab6c";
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
      version = "25.4.0";
      wheel = "attrs-25.4.0-py3-none-any.whl";
      sha256 = "adcf7e2a1fb3b36ac48d97835bb6d8ade15b8dcce26aba8bf1d14847b57a3373";
    };
    blake3 = {
      version = "1.0.8";
      wheel = "blake3-1.0.8-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "504d1399b7fb91dfe5c25722d2807990493185faa1917456455480c36867adb5";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    cachetools = {
      version = "7.0.5";
      wheel = "cachetools-7.0.5-py3-none-any.whl";
      sha256 = "46bc8ebefbe485407621d0a4264b23c080cedd913921bad7ac3ed2f26c183114";
    };
    cbor2 = {
      version = "5.8.0";
      wheel = "cbor2-5.8.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "cff2a1999e49cd51c23d1b6786a012127fd8f722c5946e82bd7ab3eb307443f3";
    };
    certifi = {
      version = "2026.2.25";
      wheel = "certifi-2026.2.25-py3-none-any.whl";
      sha256 = "027692e4402ad994f1c42e52a4997a9763c646b73e4096e4d5d6db8af1d6f0fa";
    };
    cffi = {
      version = "2.0.0";
      wheel = "cffi-2.0.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "3e17ed538242334bf70832644a32a7aae3d83b57567f9fd60a26257e992b79ba";
    };
    charset-normalizer = {
      version = "3.4.6";
      wheel = "charset_normalizer-3.4.6-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "0e28d62a8fc7a1fa411c43bd65e346f3bce9716dc51b897fbe930c5987b402d5";
    };
    click = {
      version = "8.3.1";
      wheel = "click-8.3.1-py3-none-any.whl";
      sha256 = "981153a64e25f12d547d3426c367a4857371575ee7ad18df2a6183ab0545b2a6";
    };
    cloudpickle = {
      version = "3.1.2";
      wheel = "cloudpickle-3.1.2-py3-none-any.whl";
      sha256 = "9acb47f6afd73f60dc1df93bb801b472f05ff42fa6c84167d25cb206be1fbf4a";
    };
    compressed-tensors = {
      version = "0.13.0";
      wheel = "compressed_tensors-0.13.0-py3-none-any.whl";
      sha256 = "3518799c9baf034eb642efb551db6b0537b8713d45a64fe4def26f7f8d6cabec";
    };
    cryptography = {
      version = "46.0.5";
      wheel = "cryptography-46.0.5-cp311-abi3-manylinux_2_34_x86_64.whl";
      sha256 = "4c3341037c136030cb46e4b1e17b7418ea4cbd9dd207e4a6f3b2b24e0d4ac731";
      megabytes = 8;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    cuda-bindings = {
      version = "12.9.4";
      wheel = "cuda_bindings-12.9.4-cp312-cp312-manylinux_2_24_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "fda147a344e8eaeca0c6ff113d2851ffca8f7dfc0a6c932374ee5c47caa649c8";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    cuda-pathfinder = {
      version = "1.4.3";
      wheel = "cuda_pathfinder-1.4.3-py3-none-any.whl";
      sha256 = "4345d8ead1f701c4fb8a99be6bc1843a7348b6ba0ef3b031f5a2d66fb128ae4c";
    };
    cuda-python = {
      version = "12.9.4";
      wheel = "cuda_python-12.9.4-py3-none-any.whl";
      sha256 = "d2cacea882a69863f1e7d27ee71d75f0684f4c76910aff839067e4f89c902279";
    };
    cupy-cuda12x = {
      version = "14.0.1";
      wheel = "cupy_cuda12x-14.0.1-cp312-cp312-manylinux2014_x86_64.whl";
      sha256 = "9f0c81c3509f77be3ae8444759d5b314201b2dfcbbf2ae0d0b5fb7a61f20893c";
      megabytes = 256;
      links = {
        "libcublas.so.12" = "nvidia-cublas-cu12";
        "libcufft.so.11" = "nvidia-cufft-cu12";
        "libcurand.so.10" = "nvidia-curand-cu12";
        "libcusolver.so.11" = "nvidia-cusolver-cu12";
        "libcusparse.so.12" = "nvidia-cusparse-cu12";
        "libnccl.so.2" = "nvidia-nccl-cu12";
        "libnvrtc.so.12" = "nvidia-cuda-nvrtc-cu12";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      optionalPlugins = [ "cupy_backends/cuda/libs/cutensor.cpython-312-x86_64-linux-gnu.so" ];
      unloaded = {
        "cupy_backends/cuda/libs/cutensor.cpython-312-x86_64-linux-gnu.so" = "cupy_backends.cuda.libs";
      };
      driver = true;
      atRunTime = {
        caches = {
          CUPY_CACHE_DIR = "cupy";
        };
      };
    };
    depyf = {
      version = "0.20.0";
      wheel = "depyf-0.20.0-py3-none-any.whl";
      sha256 = "d31effad4261cebecb58955d832e448ace88f432328f95f82fd99c30fd9308d4";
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
    distro = {
      version = "1.9.0";
      wheel = "distro-1.9.0-py3-none-any.whl";
      sha256 = "7bffd925d65168f85027d8da9af6bddab658135b840670a223589bc0c8ef02b2";
    };
    dnspython = {
      version = "2.8.0";
      wheel = "dnspython-2.8.0-py3-none-any.whl";
      sha256 = "01d9bbc4a2d76bf0db7c1f729812ded6d912bd318d3b1cf81d30c0f845dbf3af";
    };
    docstring-parser = {
      version = "0.17.0";
      wheel = "docstring_parser-0.17.0-py3-none-any.whl";
      sha256 = "cf2569abd23dce8099b300f9b4fa8191e9582dda731fd533daf54c4551658708";
    };
    einops = {
      version = "0.8.2";
      wheel = "einops-0.8.2-py3-none-any.whl";
      sha256 = "54058201ac7087911181bfec4af6091bb59380360f069276601256a76af08193";
    };
    email-validator = {
      version = "2.3.0";
      wheel = "email_validator-2.3.0-py3-none-any.whl";
      sha256 = "80f13f623413e6b197ae73bb10bf4eb0908faf509ad8362c5edeb0be7fd450b4";
    };
    fastapi = {
      version = "0.135.1";
      wheel = "fastapi-0.135.1-py3-none-any.whl";
      sha256 = "46e2fc5745924b7c840f71ddd277382af29ce1cdb7d5eab5bf697e3fb9999c9e";
    };
    fastapi-cli = {
      version = "0.0.24";
      wheel = "fastapi_cli-0.0.24-py3-none-any.whl";
      sha256 = "4a1f78ed798f106b4fee85ca93b85d8fe33c0a3570f775964d37edb80b8f0edc";
    };
    fastapi-cloud-cli = {
      version = "0.15.0";
      wheel = "fastapi_cloud_cli-0.15.0-py3-none-any.whl";
      sha256 = "9ffcf90bd713747efa65447620d29cfbb7b3f7de38d97467952ca6346e418d70";
    };
    fastar = {
      version = "0.8.0";
      wheel = "fastar-0.8.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "829b1854166141860887273c116c94e31357213fa8e9fe8baeb18bd6c38aa8d9";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    filelock = {
      version = "3.25.2";
      wheel = "filelock-3.25.2-py3-none-any.whl";
      sha256 = "ca8afb0da15f229774c9ad1b455ed96e85a81373065fb10446672f64444ddf70";
    };
    flashinfer-python = {
      version = "0.6.4";
      wheel = "flashinfer_python-0.6.4-py3-none-any.whl";
      sha256 = "105596b505892ae330af84e250ee0eb6fc2c3a22e8dc42bd46de1b90d36004c8";
      megabytes = 32;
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
      version = "2026.2.0";
      wheel = "fsspec-2026.2.0-py3-none-any.whl";
      sha256 = "98de475b5cb3bd66bedd5c4679e87b4fdfe1a3bf4d707b151b3c07e58c9a2437";
    };
    gguf = {
      version = "0.18.0";
      wheel = "gguf-0.18.0-py3-none-any.whl";
      sha256 = "af93f7ef198a265cbde5fa6a6b3101528bca285903949ab0a3e591cd993a1864";
    };
    googleapis-common-protos = {
      version = "1.73.0";
      wheel = "googleapis_common_protos-1.73.0-py3-none-any.whl";
      sha256 = "dfdaaa2e860f242046be561e6d6cb5c5f1541ae02cfbcb034371aadb2942b4e8";
    };
    grpcio = {
      version = "1.78.0";
      wheel = "grpcio-1.78.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "12a771591ae40bc65ba67048fa52ef4f0e6db8279e595fd349f9dfddeef571f9";
      megabytes = 8;
      systemLibraries = [ "libstdc++.so.6" ];
    };
    grpcio-reflection = {
      version = "1.78.0";
      wheel = "grpcio_reflection-1.78.0-py3-none-any.whl";
      sha256 = "06fcfde9e6888cdd12e9dd1cf6dc7c440c2e9acf420f696ccbe008672ed05b60";
    };
    h11 = {
      version = "0.16.0";
      wheel = "h11-0.16.0-py3-none-any.whl";
      sha256 = "63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86";
    };
    hf-xet = {
      version = "1.4.2";
      wheel = "hf_xet-1.4.2-cp37-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "77e8c180b7ef12d8a96739a4e1e558847002afe9ea63b6f6358b2271a8bdda1c";
      megabytes = 8;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    httpcore = {
      version = "1.0.9";
      wheel = "httpcore-1.0.9-py3-none-any.whl";
      sha256 = "2d400746a40668fc9dec9810239072b40b4484b640a8c38fd654a024c7a1bf55";
    };
    httptools = {
      version = "0.7.1";
      wheel = "httptools-0.7.1-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "2c15f37ef679ab9ecc06bfc4e6e8628c32a8e4b305459de7cf6785acd57e4d03";
    };
    httpx = {
      version = "0.28.1";
      wheel = "httpx-0.28.1-py3-none-any.whl";
      sha256 = "d909fcccc110f8c7faf814ca82a9a4d816bc5a6dbfea25d6591d6985b8ba59ad";
    };
    httpx-sse = {
      version = "0.4.3";
      wheel = "httpx_sse-0.4.3-py3-none-any.whl";
      sha256 = "0ac1c9fe3c0afad2e0ebb25a934a59f4c7823b60792691f779fad2c5568830fc";
    };
    huggingface-hub = {
      version = "0.36.2";
      wheel = "huggingface_hub-0.36.2-py3-none-any.whl";
      sha256 = "48f0c8eac16145dfce371e9d2d7772854a4f591bcb56c9cf548accf531d54270";
    };
    idna = {
      version = "3.11";
      wheel = "idna-3.11-py3-none-any.whl";
      sha256 = "771a87f49d9defaf64091e6e6fe9c18d4833f140bd19464795bc32d966ca37ea";
    };
    ijson = {
      version = "3.5.0";
      wheel = "ijson-3.5.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "7389a56b8562a19948bdf1d7bae3a2edc8c7f86fb59834dcb1c4c722818e645a";
    };
    importlib-metadata = {
      version = "8.7.1";
      wheel = "importlib_metadata-8.7.1-py3-none-any.whl";
      sha256 = "5a1f80bf1daa489495071efbb095d75a634cf28a8bc299581244063b53176151";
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
      version = "0.13.0";
      wheel = "jiter-0.13.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "bdaba7d87e66f26a2c45d8cbadcbfc4bf7884182317907baf39cfe9775bb4d93";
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
    kaldi-native-fbank = {
      version = "1.22.3";
      wheel = "kaldi_native_fbank-1.22.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "f16e74372fe9e20abb4183f98a8e2288d5ee4c48d04d94b6160311170e007661";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    lark = {
      version = "1.2.2";
      wheel = "lark-1.2.2-py3-none-any.whl";
      sha256 = "c2276486b02f0f1b90be155f2c8ba4a8e194d42775786db622faccd652d8e80c";
    };
    llguidance = {
      version = "1.3.0";
      wheel = "llguidance-1.3.0-cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "bc17e9dd602c3879bf91664a64bf72f54c74dbfbeb24ccfab6a5fe435b12f7aa";
      megabytes = 4;
    };
    llvmlite = {
      version = "0.44.0";
      wheel = "llvmlite-0.44.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "c0143a5ef336da14deaa8ec26c5449ad5b6a2b564df82fcef4be040b9cacfea9";
      megabytes = 64;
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
      version = "0.7.3";
      wheel = "loguru-0.7.3-py3-none-any.whl";
      sha256 = "31a33c10c8e1e10422bfd431aeb5d351c7cf7fa671e3c4df004162264b28220c";
    };
    markdown-it-py = {
      version = "4.0.0";
      wheel = "markdown_it_py-4.0.0-py3-none-any.whl";
      sha256 = "87327c59b172c5011896038353a81343b6754500a08cd7a4973bb48c6d578147";
    };
    markupsafe = {
      version = "3.0.3";
      wheel = "markupsafe-3.0.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "d6dd0be5b5b189d31db7cda48b91d7e0a9795f31430b7f271219ab30f1d3ac9d";
    };
    mcp = {
      version = "1.26.0";
      wheel = "mcp-1.26.0-py3-none-any.whl";
      sha256 = "904a21c33c25aa98ddbeb47273033c435e595bbacfdb177f4bd87f6dceebe1ca";
    };
    mdurl = {
      version = "0.1.2";
      wheel = "mdurl-0.1.2-py3-none-any.whl";
      sha256 = "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8";
    };
    mistral-common = {
      version = "1.10.0";
      wheel = "mistral_common-1.10.0-py3-none-any.whl";
      sha256 = "c594d1a05202b61e8f0d867ec6064df4c5e5d492c2c2bdb6fd8fb4872c6afd8b";
      megabytes = 32;
    };
    model-hosting-container-standards = {
      version = "0.1.14";
      wheel = "model_hosting_container_standards-0.1.14-py3-none-any.whl";
      sha256 = "d678be6745899b8ba1e8246c96b101e7802a6a4ea3fb5d90ae8d6eb4204e84c6";
    };
    mpmath = {
      version = "1.3.0";
      wheel = "mpmath-1.3.0-py3-none-any.whl";
      sha256 = "a0b2b9fe80bbcd81a6647ff13108738cfb482d481d826cc0e02f5b35e5c88d2c";
    };
    msgpack = {
      version = "1.1.2";
      wheel = "msgpack-1.1.2-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "372839311ccf6bdaf39b00b61288e0557916c3729529b301c52c2d88842add42";
    };
    msgspec = {
      version = "0.20.0";
      wheel = "msgspec-0.20.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "509ac1362a1d53aa66798c9b9fd76872d7faa30fcf89b2fba3bcbfd559d56eb0";
    };
    multidict = {
      version = "6.7.1";
      wheel = "multidict-6.7.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "bfde23ef6ed9db7eaee6c37dcec08524cb43903c60b285b172b6c094711b3961";
    };
    networkx = {
      version = "3.6.1";
      wheel = "networkx-3.6.1-py3-none-any.whl";
      sha256 = "d47fbf302e7d9cbbb9e2555a0d267983d2aa476bac30e90dfbe5669bd57f3762";
      megabytes = 4;
    };
    ninja = {
      version = "1.13.0";
      wheel = "ninja-1.13.0-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "fb46acf6b93b8dd0322adc3a4945452a4e774b75b91293bafcc7b7f8e6517dfa";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    numba = {
      version = "0.61.2";
      wheel = "numba-0.61.2-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "5b1bb509d01f23d70325d3a5a0e237cbc9544dd50e50588bc581ba860c213546";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libgomp.so.1.0.0"
        "libstdc++.so.6"
      ];
      optionalPlugins = [ "numba/np/ufunc/tbbpool.cpython-312-x86_64-linux-gnu.so" ];
    };
    numpy = {
      version = "2.2.6";
      wheel = "numpy-2.2.6-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "fd83c01228a688733f1ded5201c678f0c53ecc1006ffbc404db9f7a899ac6249";
      megabytes = 32;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
    };
    # From the provider: the provider's 12.8.4.1 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.8.4.1.
    nvidia-cublas-cu12 = {
      version = "12.8.4.1";
      wheel = "nvidia_cublas_cu12-12.8.4.1-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "8ac4e771d5a348c551b2a426eda6193c19aa630236b418086020df5ba9667142";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cublas";
      };
      shim = {
        sonames = [
          "libcublas.so.12"
          "libcublasLt.so.12"
          "libnvblas.so.12"
        ];
        libraries = [
          "nvidia/cublas/lib/libcublas.so.12"
          "nvidia/cublas/lib/libcublasLt.so.12"
          "nvidia/cublas/lib/libnvblas.so.12"
        ];
        includes = [ "nvidia/cublas/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cublas/__init__.py"
          "nvidia/cublas/include/__init__.py"
          "nvidia/cublas/lib/__init__.py"
        ];
        distInfo = "nvidia_cublas_cu12-12.8.4.1.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cublas-cu12"
          "Version: 12.8.4.1"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the provider: the provider's 12.8.90 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.8.90.
    nvidia-cuda-cupti-cu12 = {
      version = "12.8.90";
      wheel = "nvidia_cuda_cupti_cu12-12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "ea0cb07ebda26bb9b29ba82cda34849e73c166c18162d3913575b0c9db9a6182";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cuda-cupti";
      };
      shim = {
        sonames = [ "libcupti.so.12" ];
        libraries = [
          "nvidia/cuda_cupti/lib/libcheckpoint.so"
          "nvidia/cuda_cupti/lib/libcupti.so.12"
          "nvidia/cuda_cupti/lib/libnvperf_host.so"
          "nvidia/cuda_cupti/lib/libnvperf_target.so"
          "nvidia/cuda_cupti/lib/libpcsamplingutil.so"
        ];
        includes = [ "nvidia/cuda_cupti/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cuda_cupti/__init__.py"
          "nvidia/cuda_cupti/include/__init__.py"
          "nvidia/cuda_cupti/lib/__init__.py"
        ];
        distInfo = "nvidia_cuda_cupti_cu12-12.8.90.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cuda-cupti-cu12"
          "Version: 12.8.90"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the provider: the provider's 12.8.93 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.8.93.
    nvidia-cuda-nvrtc-cu12 = {
      version = "12.8.93";
      wheel = "nvidia_cuda_nvrtc_cu12-12.8.93-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "a7756528852ef889772a84c6cd89d41dfa74667e24cca16bb31f8f061e3e9994";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cuda-nvrtc";
      };
      shim = {
        sonames = [
          "libnvrtc-builtins.alt.so.12.8"
          "libnvrtc-builtins.so.12.8"
          "libnvrtc.alt.so.12"
          "libnvrtc.so.12"
        ];
        libraries = [
          "nvidia/cuda_nvrtc/lib/libnvrtc-builtins.alt.so.12.8"
          "nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.12.8"
          "nvidia/cuda_nvrtc/lib/libnvrtc.alt.so.12"
          "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
        ];
        includes = [ "nvidia/cuda_nvrtc/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cuda_nvrtc/__init__.py"
          "nvidia/cuda_nvrtc/include/__init__.py"
          "nvidia/cuda_nvrtc/lib/__init__.py"
        ];
        distInfo = "nvidia_cuda_nvrtc_cu12-12.8.93.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cuda-nvrtc-cu12"
          "Version: 12.8.93"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the provider: the provider's 12.8.90 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.8.90.
    nvidia-cuda-runtime-cu12 = {
      version = "12.8.90";
      wheel = "nvidia_cuda_runtime_cu12-12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "adade8dcbd0edf427b7204d480d6066d33902cab2a4707dcfc48a2d0fd44ab90";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cuda-runtime";
      };
      shim = {
        sonames = [ "libcudart.so.12" ];
        libraries = [ "nvidia/cuda_runtime/lib/libcudart.so.12" ];
        includes = [ "nvidia/cuda_runtime/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cuda_runtime/__init__.py"
          "nvidia/cuda_runtime/include/__init__.py"
          "nvidia/cuda_runtime/lib/__init__.py"
        ];
        distInfo = "nvidia_cuda_runtime_cu12-12.8.90.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cuda-runtime-cu12"
          "Version: 12.8.90"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: only that very version, 9.10.2.21, would do, and the pinned toolkit has none.
    nvidia-cudnn-cu12 = {
      version = "9.10.2.21";
      wheel = "nvidia_cudnn_cu12-9.10.2.21-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "949452be657fa16687d0930933f032835951ef0892b37d2d53824d1a84dc97a8";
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
      version = "1.18.0";
      wheel = "nvidia_cudnn_frontend-1.18.0-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "6c023539ca6de99234cf5102c3ec0d6af817f5396fc93028a22ba5b834a35b8a";
      megabytes = 8;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    # From the provider: the provider's 11.3.3.83 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 11.3.3.83.
    nvidia-cufft-cu12 = {
      version = "11.3.3.83";
      wheel = "nvidia_cufft_cu12-11.3.3.83-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "4d2dd21ec0b88cf61b62e6b43564355e5222e4a3fb394cac0db101f2dd0d4f74";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cufft";
      };
      shim = {
        sonames = [
          "libcufft.so.11"
          "libcufftw.so.11"
        ];
        libraries = [
          "nvidia/cufft/lib/libcufft.so.11"
          "nvidia/cufft/lib/libcufftw.so.11"
        ];
        includes = [ "nvidia/cufft/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cufft/__init__.py"
          "nvidia/cufft/include/__init__.py"
          "nvidia/cufft/lib/__init__.py"
        ];
        distInfo = "nvidia_cufft_cu12-11.3.3.83.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cufft-cu12"
          "Version: 11.3.3.83"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-nvjitlink-cu12"
        ];
      };
    };
    # From the provider: the provider's 1.13.1.3 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 1.13.1.3.
    nvidia-cufile-cu12 = {
      version = "1.13.1.3";
      wheel = "nvidia_cufile_cu12-1.13.1.3-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "1d069003be650e131b21c932ec3d8969c1715379251f8d23a1860554b1cb24fc";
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
          "nvidia/cufile/lib/libcufile.so.0"
          "nvidia/cufile/lib/libcufile_rdma.so.1"
        ];
        includes = [ "nvidia/cufile/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cufile/__init__.py"
          "nvidia/cufile/include/__init__.py"
          "nvidia/cufile/lib/__init__.py"
        ];
        distInfo = "nvidia_cufile_cu12-1.13.1.3.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cufile-cu12"
          "Version: 1.13.1.3"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the provider: the provider's 10.3.9.90 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 10.3.9.90.
    nvidia-curand-cu12 = {
      version = "10.3.9.90";
      wheel = "nvidia_curand_cu12-10.3.9.90-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "b32331d4f4df5d6eefa0554c565b626c7216f87a06a4f56fab27c3b68a830ec9";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "curand";
      };
      shim = {
        sonames = [ "libcurand.so.10" ];
        libraries = [ "nvidia/curand/lib/libcurand.so.10" ];
        includes = [ "nvidia/curand/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/curand/__init__.py"
          "nvidia/curand/include/__init__.py"
          "nvidia/curand/lib/__init__.py"
        ];
        distInfo = "nvidia_curand_cu12-10.3.9.90.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-curand-cu12"
          "Version: 10.3.9.90"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the provider: the provider's 11.7.3.90 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 11.7.3.90.
    nvidia-cusolver-cu12 = {
      version = "11.7.3.90";
      wheel = "nvidia_cusolver_cu12-11.7.3.90-py3-none-manylinux_2_27_x86_64.whl";
      sha256 = "4376c11ad263152bd50ea295c05370360776f8c3427b30991df774f9fb26c450";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cusolver";
      };
      shim = {
        sonames = [
          "libcusolver.so.11"
          "libcusolverMg.so.11"
        ];
        libraries = [
          "nvidia/cusolver/lib/libcusolver.so.11"
          "nvidia/cusolver/lib/libcusolverMg.so.11"
        ];
        includes = [ "nvidia/cusolver/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cusolver/__init__.py"
          "nvidia/cusolver/include/__init__.py"
          "nvidia/cusolver/lib/__init__.py"
        ];
        distInfo = "nvidia_cusolver_cu12-11.7.3.90.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cusolver-cu12"
          "Version: 11.7.3.90"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-cublas-cu12"
          "Requires-Dist: nvidia-nvjitlink-cu12"
          "Requires-Dist: nvidia-cusparse-cu12"
        ];
      };
    };
    # From the provider: the provider's 12.5.8.93 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.5.8.93.
    nvidia-cusparse-cu12 = {
      version = "12.5.8.93";
      wheel = "nvidia_cusparse_cu12-12.5.8.93-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "1ec05d76bbbd8b61b06a80e1eaf8cf4959c3d4ce8e711b65ebd0443bb0ebb13b";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "cusparse";
      };
      shim = {
        sonames = [ "libcusparse.so.12" ];
        libraries = [ "nvidia/cusparse/lib/libcusparse.so.12" ];
        includes = [ "nvidia/cusparse/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/cusparse/__init__.py"
          "nvidia/cusparse/include/__init__.py"
          "nvidia/cusparse/lib/__init__.py"
        ];
        distInfo = "nvidia_cusparse_cu12-12.5.8.93.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-cusparse-cu12"
          "Version: 12.5.8.93"
          "Requires-Python: >=3"
          "Requires-Dist: nvidia-nvjitlink-cu12"
        ];
      };
    };
    # From the wheel: only that very version, 0.7.1, would do, and the pinned toolkit has none.
    nvidia-cusparselt-cu12 = {
      version = "0.7.1";
      wheel = "nvidia_cusparselt_cu12-0.7.1-py3-none-manylinux2014_x86_64.whl";
      sha256 = "f1bb701d6b930d5a7cea44c19ceb973311500847f81b634d802b7b539dc55623";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
      exposed = true;
    };
    nvidia-cutlass-dsl = {
      version = "4.4.2";
      wheel = "nvidia_cutlass_dsl-4.4.2-py3-none-any.whl";
      sha256 = "7cfb9ef19062b055b9372c7a627004724e2755e4c8b16c3cc88807d64501a4ae";
      atRunTime = {
        caches = {
          CUTE_DSL_CACHE_DIR = "cute-dsl";
        };
      };
    };
    nvidia-cutlass-dsl-libs-base = {
      version = "4.4.2";
      wheel = "nvidia_cutlass_dsl_libs_base-4.4.2-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "22e37b58f7a6f2f43bba533c4df8a088012122e0b4e9a632eca23937adeafb39";
      megabytes = 128;
      driver = true;
    };
    nvidia-ml-py = {
      version = "13.590.48";
      wheel = "nvidia_ml_py-13.590.48-py3-none-any.whl";
      sha256 = "fd43d30ee9cd0b7940f5f9f9220b68d42722975e3992b6c21d14144c48760e43";
      driver = true;
    };
    # From the wheel: only that very version, 2.27.5, would do, and the pinned toolkit has none.
    nvidia-nccl-cu12 = {
      version = "2.27.5";
      wheel = "nvidia_nccl_cu12-2.27.5-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "ad730cf15cb5d25fe849c6e6ca9eb5b76db16a80f13f425ac68d8e2e55624457";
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
    # From the provider: the provider's 12.8.93 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.8.93.
    nvidia-nvjitlink-cu12 = {
      version = "12.8.93";
      wheel = "nvidia_nvjitlink_cu12-12.8.93-py3-none-manylinux2010_x86_64.manylinux_2_12_x86_64.whl";
      sha256 = "81ff63371a7ebd6e6451970684f916be2eab07321b73c9d244dc2b4da7f73b88";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "nvjitlink";
      };
      shim = {
        sonames = [ "libnvJitLink.so.12" ];
        libraries = [ "nvidia/nvjitlink/lib/libnvJitLink.so.12" ];
        includes = [ "nvidia/nvjitlink/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/nvjitlink/__init__.py"
          "nvidia/nvjitlink/include/__init__.py"
          "nvidia/nvjitlink/lib/__init__.py"
        ];
        distInfo = "nvidia_nvjitlink_cu12-12.8.93.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-nvjitlink-cu12"
          "Version: 12.8.93"
          "Requires-Python: >=3"
        ];
      };
    };
    # From the wheel: only that very version, 3.4.5, would do, and the pinned toolkit has none.
    nvidia-nvshmem-cu12 = {
      version = "3.4.5";
      wheel = "nvidia_nvshmem_cu12-3.4.5-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "042f2500f24c021db8a06c5eec2539027d57460e1c1a762055a6554f72c369bd";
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
    # From the provider: the provider's 12.8.90 is of CUDA 12.8, has the same sonames, and is no
    # older than the wheel's 12.8.90.
    nvidia-nvtx-cu12 = {
      version = "12.8.90";
      wheel = "nvidia_nvtx_cu12-12.8.90-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "5b17e2001cc0d751a5bc2c6ec6d26ad95913324a4adb86788c944f8ce9ba441f";
      megabytes = 64;
      driver = true;
      exposed = true;
      component = {
        name = "nvtx";
      };
      shim = {
        sonames = [ "libnvToolsExt.so.1" ];
        libraries = [ "nvidia/nvtx/lib/libnvToolsExt.so.1" ];
        includes = [ "nvidia/nvtx/include" ];
        modules = [
          "nvidia/__init__.py"
          "nvidia/nvtx/__init__.py"
          "nvidia/nvtx/include/__init__.py"
          "nvidia/nvtx/lib/__init__.py"
        ];
        distInfo = "nvidia_nvtx_cu12-12.8.90.dist-info";
        metadata = [
          "Metadata-Version: 2.2"
          "Name: nvidia-nvtx-cu12"
          "Version: 12.8.90"
          "Requires-Python: >=3"
        ];
      };
    };
    openai = {
      version = "2.24.0";
      wheel = "openai-2.24.0-py3-none-any.whl";
      sha256 = "fed30480d7d6c884303287bde864980a4b137b60553ffbcf9ab4a233b7a73d94";
    };
    openai-harmony = {
      version = "0.0.8";
      wheel = "openai_harmony-0.0.8-cp38-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "c007d277218a50db8839e599ed78e0fffe5130f614c3f6d93ae257f282071a29";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    opencv-python-headless = {
      version = "4.13.0.92";
      wheel = "opencv_python_headless-4.13.0.92-cp37-abi3-manylinux_2_28_x86_64.whl";
      sha256 = "0bd48544f77c68b2941392fcdf9bcd2b9cdf00e98cb8c29b2455d194763cf99e";
      megabytes = 128;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
    };
    opentelemetry-api = {
      version = "1.40.0";
      wheel = "opentelemetry_api-1.40.0-py3-none-any.whl";
      sha256 = "82dd69331ae74b06f6a874704be0cfaa49a1650e1537d4a813b86ecef7d0ecf9";
    };
    opentelemetry-exporter-otlp = {
      version = "1.40.0";
      wheel = "opentelemetry_exporter_otlp-1.40.0-py3-none-any.whl";
      sha256 = "48c87e539ec9afb30dc443775a1334cc5487de2f72a770a4c00b1610bf6c697d";
    };
    opentelemetry-exporter-otlp-proto-common = {
      version = "1.40.0";
      wheel = "opentelemetry_exporter_otlp_proto_common-1.40.0-py3-none-any.whl";
      sha256 = "7081ff453835a82417bf38dccf122c827c3cbc94f2079b03bba02a3165f25149";
    };
    opentelemetry-exporter-otlp-proto-grpc = {
      version = "1.40.0";
      wheel = "opentelemetry_exporter_otlp_proto_grpc-1.40.0-py3-none-any.whl";
      sha256 = "2aa0ca53483fe0cf6405087a7491472b70335bc5c7944378a0a8e72e86995c52";
    };
    opentelemetry-exporter-otlp-proto-http = {
      version = "1.40.0";
      wheel = "opentelemetry_exporter_otlp_proto_http-1.40.0-py3-none-any.whl";
      sha256 = "a8d1dab28f504c5d96577d6509f80a8150e44e8f45f82cdbe0e34c99ab040069";
    };
    opentelemetry-proto = {
      version = "1.40.0";
      wheel = "opentelemetry_proto-1.40.0-py3-none-any.whl";
      sha256 = "266c4385d88923a23d63e353e9761af0f47a6ed0d486979777fe4de59dc9b25f";
    };
    opentelemetry-sdk = {
      version = "1.40.0";
      wheel = "opentelemetry_sdk-1.40.0-py3-none-any.whl";
      sha256 = "787d2154a71f4b3d81f20524a8ce061b7db667d24e46753f32a7bc48f1c1f3f1";
    };
    opentelemetry-semantic-conventions = {
      version = "0.61b0";
      wheel = "opentelemetry_semantic_conventions-0.61b0-py3-none-any.whl";
      sha256 = "fa530a96be229795f8cef353739b618148b0fe2b4b3f005e60e262926c4d38e2";
    };
    opentelemetry-semantic-conventions-ai = {
      version = "0.4.15";
      wheel = "opentelemetry_semantic_conventions_ai-0.4.15-py3-none-any.whl";
      sha256 = "011461f1fba30f27035c49ab3b8344367adc72da0a6c8d3c7428303c6779edc9";
    };
    outlines-core = {
      version = "0.2.11";
      wheel = "outlines_core-0.2.11-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "86df9740368866295077346440d911df4972da2b3f1f54b8125e6f329e8a8891";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    packaging = {
      version = "26.0";
      wheel = "packaging-26.0-py3-none-any.whl";
      sha256 = "b36f1fef9334a5588b4166f8bcd26a14e521f2b55e6b9de3aaa80d3ff7a37529";
    };
    partial-json-parser = {
      version = "0.2.1.1.post7";
      wheel = "partial_json_parser-0.2.1.1.post7-py3-none-any.whl";
      sha256 = "145119e5eabcf80cbb13844a6b50a85c68bf99d376f8ed771e2a3c3b03e653ae";
    };
    pillow = {
      version = "12.1.1";
      wheel = "pillow-12.1.1-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "7aac39bcf8d4770d089588a2e1dd111cbaa42df5a94be3114222057d68336bd0";
      megabytes = 16;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
        "libz.so.1"
      ];
      loads = [ "libfribidi.so.0" ];
    };
    prometheus-client = {
      version = "0.24.1";
      wheel = "prometheus_client-0.24.1-py3-none-any.whl";
      sha256 = "150db128af71a5c2482b36e588fc8a6b95e498750da4b17065947c16070f4055";
    };
    prometheus-fastapi-instrumentator = {
      version = "7.1.0";
      wheel = "prometheus_fastapi_instrumentator-7.1.0-py3-none-any.whl";
      sha256 = "978130f3c0bb7b8ebcc90d35516a6fe13e02d2eb358c8f83887cdef7020c31e9";
    };
    propcache = {
      version = "0.4.1";
      wheel = "propcache-0.4.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "15932ab57837c3368b024473a525e25d316d8353016e7cc0e5ba9eb343fbb1cf";
    };
    protobuf = {
      version = "6.33.6";
      wheel = "protobuf-6.33.6-cp39-abi3-manylinux2014_x86_64.whl";
      sha256 = "e9db7e292e0ab79dd108d7f1a94fe31601ce1ee3f7b79e0692043423020b0593";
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
      version = "1.4.3";
      wheel = "pybase64-1.4.3-cp312-cp312-manylinux1_x86_64.manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "bb632edfd132b3eaf90c39c89aa314beec4e946e210099b57d40311f704e11d4";
    };
    pycountry = {
      version = "26.2.16";
      wheel = "pycountry-26.2.16-py3-none-any.whl";
      sha256 = "115c4baf7cceaa30f59a4694d79483c9167dbce7a9de4d3d571c5f3ea77c305a";
      megabytes = 16;
    };
    pycparser = {
      version = "3.0";
      wheel = "pycparser-3.0-py3-none-any.whl";
      sha256 = "b727414169a36b7d524c1c3e31839a521725078d7b2ff038656844266160a992";
    };
    pydantic = {
      version = "2.12.5";
      wheel = "pydantic-2.12.5-py3-none-any.whl";
      sha256 = "e561593fccf61e8a20fc46dfc2dfe075b8be7d0188df33f221ad1f0139180f9d";
    };
    pydantic-core = {
      version = "2.41.5";
      wheel = "pydantic_core-2.41.5-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "eceb81a8d74f9267ef4081e246ffd6d129da5d87e37a77c9bde550cb04870c1c";
      megabytes = 4;
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    pydantic-extra-types = {
      version = "2.11.1";
      wheel = "pydantic_extra_types-2.11.1-py3-none-any.whl";
      sha256 = "1722ea2bddae5628ace25f2aa685b69978ef533123e5638cfbddb999e0100ec1";
    };
    pydantic-settings = {
      version = "2.13.1";
      wheel = "pydantic_settings-2.13.1-py3-none-any.whl";
      sha256 = "d56fd801823dbeae7f0975e1f8c8e25c258eb75d278ea7abb5d9cebb01b56237";
    };
    pygments = {
      version = "2.19.2";
      wheel = "pygments-2.19.2-py3-none-any.whl";
      sha256 = "86540386c03d588bb81d44bc3928634ff26449851e99741617ecb9037ee5ec0b";
      megabytes = 4;
    };
    pyjwt = {
      version = "2.12.1";
      wheel = "pyjwt-2.12.1-py3-none-any.whl";
      sha256 = "28ca37c070cad8ba8cd9790cd940535d40274d22f80ab87f3ac6a713e6e8454c";
    };
    python-dotenv = {
      version = "1.2.2";
      wheel = "python_dotenv-1.2.2-py3-none-any.whl";
      sha256 = "1d8214789a24de455a8b8bd8ae6fe3c6b69a5e3d64aa8a8e5d68e694bbcb285a";
    };
    python-json-logger = {
      version = "4.0.0";
      wheel = "python_json_logger-4.0.0-py3-none-any.whl";
      sha256 = "af09c9daf6a813aa4cc7180395f50f2a9e5fa056034c9953aec92e381c5ba1e2";
    };
    python-multipart = {
      version = "0.0.22";
      wheel = "python_multipart-0.0.22-py3-none-any.whl";
      sha256 = "2b2cd894c83d21bf49d702499531c7bafd057d730c201782048f7945d82de155";
    };
    pyyaml = {
      version = "6.0.3";
      wheel = "pyyaml-6.0.3-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "ba1cc08a7ccde2d2ec775841541641e4548226580ab850948cbfda66a1befcdc";
    };
    pyzmq = {
      version = "27.1.0";
      wheel = "pyzmq-27.1.0-cp312-abi3-manylinux_2_26_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "43ad9a73e3da1fab5b0e7e13402f0b2fb934ae1c876c51d0afff0e7c052eca31";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    quack-kernels = {
      version = "0.3.4";
      wheel = "quack_kernels-0.3.4-py3-none-any.whl";
      sha256 = "aafab366098017b3a8af371d1eba5c2fa3be5282beef9a5de73b3d36f05d691b";
    };
    ray = {
      version = "2.54.0";
      wheel = "ray-2.54.0-cp312-cp312-manylinux2014_x86_64.whl";
      sha256 = "a972afd5aa3dda99d0b2f369b5f62e5dd95865ab7d37bf2e0a0e0d2cfbd9b325";
      megabytes = 128;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    referencing = {
      version = "0.37.0";
      wheel = "referencing-0.37.0-py3-none-any.whl";
      sha256 = "381329a9f99628c9069361716891d34ad94af76e461dcb0335825aecc7692231";
    };
    regex = {
      version = "2026.2.28";
      wheel = "regex-2026.2.28-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "d6b08a06976ff4fb0d83077022fde3eca06c55432bb997d8c0495b9a4e9872f4";
    };
    requests = {
      version = "2.32.5";
      wheel = "requests-2.32.5-py3-none-any.whl";
      sha256 = "2462f94637a34fd532264295e186976db0f5d453d1cdd31473c85a6a161affb6";
    };
    rich = {
      version = "14.3.3";
      wheel = "rich-14.3.3-py3-none-any.whl";
      sha256 = "793431c1f8619afa7d3b52b2cdec859562b950ea0d4b6b505397612db8d5362d";
    };
    rich-toolkit = {
      version = "0.19.7";
      wheel = "rich_toolkit-0.19.7-py3-none-any.whl";
      sha256 = "0288e9203728c47c5a4eb60fd2f0692d9df7455a65901ab6f898437a2ba5989d";
    };
    rignore = {
      version = "0.7.6";
      wheel = "rignore-0.7.6-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "d24321efac92140b7ec910ac7c53ab0f0c86a41133d2bb4b0e6a7c94967f44dd";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    rpds-py = {
      version = "0.30.0";
      wheel = "rpds_py-0.30.0-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "47f236970bccb2233267d89173d3ad2703cd36a0e2a6e92d0560d333871a3d23";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    safetensors = {
      version = "0.7.0";
      wheel = "safetensors-0.7.0-cp38-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "dac7252938f0696ddea46f5e855dd3138444e82236e3be475f54929f0c510d48";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    sentencepiece = {
      version = "0.2.1";
      wheel = "sentencepiece-0.2.1-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "0cdfecef430d985f1c2bcbfff3defd1d95dae876fbd0173376012d2d7d24044b";
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    sentry-sdk = {
      version = "2.55.0";
      wheel = "sentry_sdk-2.55.0-py2.py3-none-any.whl";
      sha256 = "97026981cb15699394474a196b88503a393cbc58d182ece0d3abe12b9bd978d4";
    };
    setproctitle = {
      version = "1.3.7";
      wheel = "setproctitle-1.3.7-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "2906b6c7959cdb75f46159bf0acd8cc9906cf1361c9e1ded0d065fe8f9039629";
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
      version = "3.3.3";
      wheel = "sse_starlette-3.3.3-py3-none-any.whl";
      sha256 = "c5abb5082a1cc1c6294d89c5290c46b5f67808cfdb612b7ec27e8ba061c22e8d";
    };
    starlette = {
      version = "0.52.1";
      wheel = "starlette-0.52.1-py3-none-any.whl";
      sha256 = "0029d43eb3d273bc4f83a08720b4912ea4b071087a3b48db01b7c839f7954d74";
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
      version = "0.12.0";
      wheel = "tiktoken-0.12.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "edde1ec917dfd21c1f2f8046b86348b0f54a2c0547f68149d8600859598769ad";
      systemLibraries = [ "libgcc_s.so.1" ];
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
    torch = {
      version = "2.10.0";
      wheel = "torch-2.10.0-3-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "98c01b8bb5e3240426dcde1446eed6f40c778091c8544767ef1168fc663a05a6";
      megabytes = 1024;
      links = {
        "libcublas.so.12" = "nvidia-cublas-cu12";
        "libcublasLt.so.12" = "nvidia-cublas-cu12";
        "libcudart.so.12" = "nvidia-cuda-runtime-cu12";
        "libcudnn.so.9" = "nvidia-cudnn-cu12";
        "libcufft.so.11" = "nvidia-cufft-cu12";
        "libcufile.so.0" = "nvidia-cufile-cu12";
        "libcupti.so.12" = "nvidia-cuda-cupti-cu12";
        "libcurand.so.10" = "nvidia-curand-cu12";
        "libcusolver.so.11" = "nvidia-cusolver-cu12";
        "libcusparse.so.12" = "nvidia-cusparse-cu12";
        "libcusparseLt.so.0" = "nvidia-cusparselt-cu12";
        "libnccl.so.2" = "nvidia-nccl-cu12";
        "libnvrtc.so.12" = "nvidia-cuda-nvrtc-cu12";
        "libnvshmem_host.so.3" = "nvidia-nvshmem-cu12";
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
      version = "2.10.0";
      wheel = "torchaudio-2.10.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "0e77b2956448d63790a99beed0b74ac8b8cd3a94dcdd9ad01974411078f46278";
      megabytes = 8;
      links = {
        "libc10_cuda.so" = "torch";
        "libcudart.so.12" = "nvidia-cuda-runtime-cu12";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
        "libtorch_python.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
      driver = true;
    };
    torchvision = {
      version = "0.25.0";
      wheel = "torchvision-0.25.0-cp312-cp312-manylinux_2_28_x86_64.whl";
      sha256 = "f25aa9e380865b11ea6e9d99d84df86b9cc959f1a007cd966fc6f1ab2ed0e248";
      megabytes = 16;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.12" = "nvidia-cuda-runtime-cu12";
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
        "torchvision.libs/libcudart.e8e8b82a.so.12" = "libcudart.so.12";
      };
      driver = true;
    };
    tqdm = {
      version = "4.67.3";
      wheel = "tqdm-4.67.3-py3-none-any.whl";
      sha256 = "ee1e4c0e59148062281c49d80b25b67771a127c85fc9676d3be5f243206826bf";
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
    typer = {
      version = "0.24.1";
      wheel = "typer-0.24.1-py3-none-any.whl";
      sha256 = "112c1f0ce578bfb4cab9ffdabc68f031416ebcc216536611ba21f04e9aa84c9e";
    };
    typing-extensions = {
      version = "4.15.0";
      wheel = "typing_extensions-4.15.0-py3-none-any.whl";
      sha256 = "f0fa19c6845758ab08074a0cfa8b7aecb71c999ca73d62883bc25cc018c4e548";
    };
    typing-inspection = {
      version = "0.4.2";
      wheel = "typing_inspection-0.4.2-py3-none-any.whl";
      sha256 = "4ed1cacbdc298c220f1bd249ed5287caa16f34d44ef4e9c3d0cbad5b521545e7";
    };
    urllib3 = {
      version = "2.6.3";
      wheel = "urllib3-2.6.3-py3-none-any.whl";
      sha256 = "bf272323e553dfb2e87d9bfd225ca7b0f467b919d7bbd355436d3fd37cb0acd4";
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
      version = "0.42.0";
      wheel = "uvicorn-0.42.0-py3-none-any.whl";
      sha256 = "96c30f5c7abe6f74ae8900a70e92b85ad6613b745d4879eb9b16ccad15645359";
    };
    uvloop = {
      version = "0.22.1";
      wheel = "uvloop-0.22.1-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "7b5b1ac819a3f946d3b2ee07f09149578ae76066d70b44df3fa990add49a82e4";
      megabytes = 8;
    };
    vllm = {
      version = "0.17.1";
      wheel = "vllm-0.17.1-cp38-abi3-manylinux_2_31_x86_64.whl";
      sha256 = "c52e892309532b4e51cb94d022c5e3c0087300cdb56e4645708601443299d871";
      megabytes = 1024;
      links = {
        "libc10.so" = "torch";
        "libc10_cuda.so" = "torch";
        "libcudart.so.12" = "nvidia-cuda-runtime-cu12";
        "libtorch.so" = "torch";
        "libtorch_cpu.so" = "torch";
        "libtorch_cuda.so" = "torch";
      };
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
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
      version = "1.1.1";
      wheel = "watchfiles-1.1.1-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "1db5d7ae38ff20153d542460752ff397fcf5c96090c1230803713cf3147a6803";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    websockets = {
      version = "16.0";
      wheel = "websockets-16.0-cp312-cp312-manylinux1_x86_64.manylinux_2_28_x86_64.manylinux_2_5_x86_64.whl";
      sha256 = "9b5aca38b67492ef518a8ab76851862488a478602229112c4b0d58d63a7a4d5c";
    };
    xgrammar = {
      version = "0.1.29";
      wheel = "xgrammar-0.1.29-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl";
      sha256 = "79e6e4f5cd33be77418cf91efc482f2b3d773d309891224383bc8a4948ad7b07";
      megabytes = 64;
      systemLibraries = [
        "libgcc_s.so.1"
        "libstdc++.so.6"
      ];
    };
    yarl = {
      version = "1.23.0";
      wheel = "yarl-1.23.0-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl";
      sha256 = "a3d2bff8f37f8d0f96c7ec554d16945050d54462d6e95414babaa18bfafc7f51";
    };
    zipp = {
      version = "3.23.0";
      wheel = "zipp-3.23.0-py3-none-any.whl";
      sha256 = "071652d6115ed432f5ce1d34c336c0adfd6a884660d1e9712a256d3d3bd4b14e";
    };
  };
}
