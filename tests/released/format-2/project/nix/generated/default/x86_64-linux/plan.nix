# Written by `gen2nix update`. Change pyproject.toml or uv.lock, not this file.
{
  format = 2;
  system = "pinned";
  settings = "55ff875c15f46604";
  platform = "x86_64-linux";
  python = "3.12";
  cuda = null;
  jit = false;
  imports = [ "user" ];
  scripts = [ "app" ];
  command = [
    "app"
    "served"
  ];
  checks = {
    tests = "python -c 'import devtool' && test $MODE = stored && app";
  };
  variables = {
    MODE = "stored";
  };
  gpus = [ "sm_90" ];
  architectures = {
    CUDAARCHS = "90";
    FLASHINFER_CUDA_ARCH_LIST = "9.0a";
    NVTE_CUDA_ARCHS = "90";
    TORCH_CUDA_ARCH_LIST = "9.0";
  };
  systemLibraries = {
    "libgcc_s.so.1" = "python";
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
    app = {
      version = "1.0";
      folder = {
        path = ".";
        exclude = [
          "flake.lock"
          "flake.nix"
          "nix/generated"
          "packages/member"
          "uv.lock"
        ];
        entries = [
          "pyproject.toml"
          "src"
        ];
      };
      local = {
        isComplete = true;
      };
      editable = "layout";
      build = {
        backend = "hatchling.build";
        requires = [
          "editables-0.6"
          "hatchling-1.33.0"
          "packaging-26.4"
          "pathspec-1.1.1"
          "pluggy-1.7.0"
          "tomlkit-0.15.3"
          "trove-classifiers-2026.9.21.13"
        ];
      };
    };
    base = {
      version = "1.0";
      wheel = "base-1.0-py3-none-any.whl";
      sha256 = "ead168b22d332af88c620986de4a6a5c473ea7156e1caca061de8acbebf5805b";
    };
    devtool = {
      version = "1.0";
      use = "shell";
      wheel = "devtool-1.0-py3-none-any.whl";
      sha256 = "211c3cdb472f5723584b0e392c2b2b3eac755f4bdd02576cdc4694678710343b";
    };
    "editables-0.6" = {
      name = "editables";
      version = "0.6";
      use = "build";
      wheel = "editables-0.6-py3-none-any.whl";
      sha256 = "d70e4698078a1d033e7786d9c64e5be070d058a67c21417024d38a58ac20aa43";
    };
    "flit-core-4.2.0" = {
      name = "flit-core";
      version = "4.2.0";
      use = "build";
      wheel = "flit_core-4.2.0-py3-none-any.whl";
      sha256 = "2bee22dc8ba89c2e35b4e1ad575e596aac945c85672dd8f3cad21b629036e044";
    };
    "hatch-vcs-0.5.0" = {
      name = "hatch-vcs";
      version = "0.5.0";
      use = "build";
      wheel = "hatch_vcs-0.5.0-py3-none-any.whl";
      sha256 = "b49677dbdc597460cc22d01b27ab3696f5e16a21ecf2700fb01bc28e1f2a04a7";
    };
    "hatchling-1.33.0" = {
      name = "hatchling";
      version = "1.33.0";
      use = "build";
      wheel = "hatchling-1.33.0-py3-none-any.whl";
      sha256 = "415290b84f464d2884303fca8974d38e7b85579069fab02a15db0828fbb1446d";
    };
    "helper-1.0" = {
      name = "helper";
      version = "1.0";
      use = "build";
      wheel = "helper-1.0-py3-none-any.whl";
      sha256 = "cba705c039dcd3271b40b89bfc6af5c627165b4bbac17854599e20e9ea7e5bf0";
    };
    made = {
      version = "1.0";
      sdist = "made-1.0.tar.gz";
      sha256 = "7abb09419664cd6fbecdeeb353e5e6fc0f53028c2bd1eecedb77a5a1e033ab59";
      ignoreMissing = [ "libabsent.so*" ];
      priority = 1;
      build = {
        backend = "flit_core.buildapi";
        env = {
          GREETING = "hello";
        };
        requires = [
          "flit-core-4.2.0"
          "helper-1.0"
        ];
      };
    };
    member = {
      version = "1.4.0";
      folder = {
        path = "packages/member";
        top = ".";
        place = "packages/member";
        entries = [
          "member.py"
          "pyproject.toml"
        ];
      };
      local = {
        isComplete = true;
        isRepository = true;
        git = "c96b4a6aa343a99b";
      };
      editable = "whole";
      build = {
        backend = "hatchling.build";
        requires = [
          "editables-0.6"
          "hatch-vcs-0.5.0"
          "hatchling-1.33.0"
          "packaging-26.4"
          "pathspec-1.1.1"
          "pluggy-1.7.0"
          "setuptools-84.2.1"
          "setuptools-scm-10.3.4"
          "tomlkit-0.15.3"
          "trove-classifiers-2026.9.21.13"
          "vcs-versioning-2.6.0"
        ];
      };
    };
    "packaging-26.4" = {
      name = "packaging";
      version = "26.4";
      use = "build";
      wheel = "packaging-26.4-py3-none-any.whl";
      sha256 = "81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2";
    };
    "pathspec-1.1.1" = {
      name = "pathspec";
      version = "1.1.1";
      use = "build";
      wheel = "pathspec-1.1.1-py3-none-any.whl";
      sha256 = "a00ce642f577bf7f473932318056212bc4f8bfdf53128c78bbd5af0b9b20b189";
    };
    "pluggy-1.7.0" = {
      name = "pluggy";
      version = "1.7.0";
      use = "build";
      wheel = "pluggy-1.7.0-py3-none-any.whl";
      sha256 = "7dd7b0d8832ba3cb632c306926ded123429211b83641b35dc5c41ad2d34f9bec";
    };
    pure = {
      version = "1.0";
      wheel = "pure-1.0-py3-none-any.whl";
      sha256 = "c4529d884f04682a816538c44692b8dadbec85031a285bdeed7e89441c812c75";
    };
    "setuptools-84.2.1" = {
      name = "setuptools";
      version = "84.2.1";
      use = "build";
      wheel = "setuptools-84.2.1-py3-none-any.whl";
      sha256 = "ca140b45d5325a9478f880e351484f62fef15f336462e449ca0c03c873d589c2";
    };
    "setuptools-scm-10.3.4" = {
      name = "setuptools-scm";
      version = "10.3.4";
      use = "build";
      wheel = "setuptools_scm-10.3.4-py3-none-any.whl";
      sha256 = "82f34c3e3084fc2b57d397200637cc13f2338004052d2fee47baa5f0e902464e";
    };
    "tomlkit-0.15.3" = {
      name = "tomlkit";
      version = "0.15.3";
      use = "build";
      wheel = "tomlkit-0.15.3-py3-none-any.whl";
      sha256 = "a83ce6de3b648e68dd9b50aabadad749ba823eb58b1d026f3c0a283c4767a9c1";
    };
    "trove-classifiers-2026.9.21.13" = {
      name = "trove-classifiers";
      version = "2026.9.21.13";
      use = "build";
      wheel = "trove_classifiers-2026.9.21.13-py3-none-any.whl";
      sha256 = "8b1ff4f9c191b1040b71c37f1e445ab99732911e3cd91de52838453a854d7a17";
    };
    user = {
      version = "1.0";
      wheel = "user-1.0-py3-none-any.whl";
      sha256 = "f76eee1601c9704f9a1499ac65460c2592fe48c64220b8ab5700625b871faa84";
      links = {
        "libbase.so.1" = "base";
      };
    };
    "uv-0.13.15" = {
      name = "uv";
      version = "0.13.15";
      use = "build";
      wheel = "uv-0.13.15-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl";
      sha256 = "58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28";
      systemLibraries = [ "libgcc_s.so.1" ];
    };
    "vcs-versioning-2.6.0" = {
      name = "vcs-versioning";
      version = "2.6.0";
      use = "build";
      wheel = "vcs_versioning-2.6.0-py3-none-any.whl";
      sha256 = "f8bebd1302ebc12e67ceb30fc7dd698ec969414b6fa43b30c3f14ac9b1e72c41";
    };
  };
}
