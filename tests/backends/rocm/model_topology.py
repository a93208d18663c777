"""A folder shaped like the amdkfd driver's topology, with a CPU and one gfx942, for ROCr's model
mode. In that mode the real runtime starts without a driver."""

import os
import pathlib


def write(folder, **properties):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "properties").write_text("".join(f"{key} {value}\n"
                                               for key, value in properties.items()))


def write_node(root, number, heap_type, **properties):
    node = root / "nodes" / str(number)
    write(node, mem_banks_count=1, io_links_count=1, p2p_links_count=0, **properties)
    write(node / "mem_banks/0", heap_type=heap_type, size_in_bytes=8 << 30, flags=0, width=64,
          mem_clk_max=1000)
    write(node / "io_links/0", type=2, node_from=number, node_to=1 - number, weight=20, flags=1)
    (node / "gpu_id").write_text(f"{number + 1 if number else 0}\n")  # as the model insists
    (node / "name").write_text("\n")
    return node


def model_environment():
    root = pathlib.Path("topology").absolute()
    write_node(root, 0, 0, cpu_cores_count=1, simd_count=0, caches_count=0, cpu_core_id_base=0)
    gpu = write_node(
        root, 1, 2, cpu_cores_count=0, simd_count=64, caches_count=2, simd_id_base=4096,
        max_waves_per_simd=8, lds_size_in_kb=64, wave_front_size=64, array_count=4,
        simd_arrays_per_engine=1, cu_per_simd_array=4, simd_per_cu=4, max_slots_scratch_cu=32,
        gfx_target_version=90402, vendor_id=4098, device_id=0x74a1, location_id=0xc100, domain=0,
        drm_render_minor=128, num_sdma_engines=2, num_cp_queues=24, max_engine_clk_fcompute=2100,
        fw_version=200, capability=2 << 12, num_xcc=1, unique_id=1)
    for level in (1, 2):
        write(gpu / "caches" / str(level - 1), processor_id_low=4096, level=level, size=32,
              cache_line_size=128, type=9, sibling_map=1)
    (root / "generation_id").write_text("1\n")
    (root / "system_properties").write_text("platform_oem 0\nplatform_id 0\nplatform_rev 0\n")
    return {"HSA_MODEL_TOPOLOGY": str(root), "HSA_MODEL_LIB": os.environ["GPU_MODEL"],
            "HSA_ENABLE_SDMA": "0"}
