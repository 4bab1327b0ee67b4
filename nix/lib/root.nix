# What a usual Linux has outside the store. The image and the checks both get this tree.
lib: system:
system.mkStep "root.build" {
  name = "root";
  inherit (system.basics)
    tools
    libraries
    certificates
    timeZones
    ;
  etc = lib.util.storeFiles "runtime/etc";
}
