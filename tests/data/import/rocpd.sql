-- Two processes whose ids collide. Each copies and launches inside a roctx range, and counts waves.
PRAGMA page_size = 512;
CREATE TABLE rocpd_info_process_0000_a1 (guid, id, pid, command);
INSERT INTO rocpd_info_process_0000_a1 VALUES ('a1', 77, 77, './blur -n 3');
CREATE TABLE rocpd_info_node_0000_a1 (guid, hostname);
INSERT INTO rocpd_info_node_0000_a1 VALUES ('a1', 'node');
CREATE TABLE rocpd_info_thread_0000_a1 (guid, id, tid);
INSERT INTO rocpd_info_thread_0000_a1 VALUES ('a1', 1, 77);
CREATE TABLE rocpd_info_agent_0000_a1 (guid, id, type, logical_index, product_name, extdata);
INSERT INTO rocpd_info_agent_0000_a1 VALUES ('a1', 0, 'CPU', 0, 'Host', '{}'),
  ('a1', 1, 'GPU', 2, 'AMD Instinct MI300X', '{"cu_count": 304, "wave_front_size": 64}');
CREATE TABLE rocpd_info_kernel_symbol_0000_a1 (guid, id, kernel_name, display_name, arch_vgpr_count, accum_vgpr_count);
INSERT INTO rocpd_info_kernel_symbol_0000_a1 VALUES ('a1', 9, '_Z4blurPf.kd', 'blur(float*)', 12, 4);
CREATE TABLE rocpd_info_pmc_0000_a1 (guid, id, name);
INSERT INTO rocpd_info_pmc_0000_a1 VALUES ('a1', 5, 'SQ_WAVES');
CREATE TABLE rocpd_string_0000_a1 (guid, id, string);
INSERT INTO rocpd_string_0000_a1 VALUES ('a1', 1, 'HIP_RUNTIME_API_EXT'),
  ('a1', 2, 'MARKER_CORE_RANGE_API'),
  ('a1', 3, 'roctxThreadRangeA'),
  ('a1', 4, 'hipLaunchKernel'),
  ('a1', 5, 'hipMemcpyAsync'),
  ('a1', 6, 'MEMORY_COPY_HOST_TO_DEVICE');
CREATE TABLE rocpd_event_0000_a1 (guid, id, category_id, stack_id, correlation_id, extdata);
INSERT INTO rocpd_event_0000_a1 VALUES ('a1', 1, 2, 1, 0, '{"message": "first \"pass\""}'),
  ('a1', 2, 1, 2, 0, '{}'),
  ('a1', 3, 1, 3, 0, '{}'),
  ('a1', 4, 0, 2, 0, '{}'),
  ('a1', 5, 0, 3, 0, '{}');
CREATE TABLE rocpd_region_0000_a1 (guid, tid, start, end, name_id, event_id);
INSERT INTO rocpd_region_0000_a1 VALUES ('a1', 1, 1000, 1500, 3, 1),
  ('a1', 1, 1010, 1020, 5, 2),
  ('a1', 1, 1030, 1040, 4, 3);
CREATE TABLE rocpd_memory_copy_0000_a1 (guid, start, end, name_id, src_agent_id, dst_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_memory_copy_0000_a1 VALUES ('a1', 1025, 1045, 6, 0, 1, 4096, 3, 4);
CREATE TABLE rocpd_kernel_dispatch_0000_a1 (guid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end, group_segment_size, event_id,
  workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z);
INSERT INTO rocpd_kernel_dispatch_0000_a1 VALUES ('a1', 1, 9, 1, 1, 3, 1050, 1150, 1024, 5, 64, 1, 1, 1000, 2, 1);
CREATE TABLE rocpd_pmc_event_0000_a1 (guid, event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event_0000_a1 VALUES ('a1', 5, 5, 12.0),
  ('a1', 5, 5, 20.0);
CREATE TABLE rocpd_info_process_0000_b2 (guid, id, pid, command);
INSERT INTO rocpd_info_process_0000_b2 VALUES ('b2', 78, 78, './blur -n 3');
CREATE TABLE rocpd_info_node_0000_b2 (guid, hostname);
INSERT INTO rocpd_info_node_0000_b2 VALUES ('b2', 'node');
CREATE TABLE rocpd_info_thread_0000_b2 (guid, id, tid);
INSERT INTO rocpd_info_thread_0000_b2 VALUES ('b2', 1, 78);
CREATE TABLE rocpd_info_agent_0000_b2 (guid, id, type, logical_index, product_name, extdata);
INSERT INTO rocpd_info_agent_0000_b2 VALUES ('b2', 0, 'CPU', 0, 'Host', '{}'),
  ('b2', 1, 'GPU', 2, 'AMD Instinct MI300X', '{"cu_count": 304, "wave_front_size": 64}');
CREATE TABLE rocpd_info_kernel_symbol_0000_b2 (guid, id, kernel_name, display_name, arch_vgpr_count, accum_vgpr_count);
INSERT INTO rocpd_info_kernel_symbol_0000_b2 VALUES ('b2', 9, '_Z4blurPf.kd', 'blur(float*)', 12, 4);
CREATE TABLE rocpd_info_pmc_0000_b2 (guid, id, name);
INSERT INTO rocpd_info_pmc_0000_b2 VALUES ('b2', 5, 'SQ_WAVES');
CREATE TABLE rocpd_string_0000_b2 (guid, id, string);
INSERT INTO rocpd_string_0000_b2 VALUES ('b2', 1, 'HIP_RUNTIME_API_EXT'),
  ('b2', 2, 'MARKER_CORE_RANGE_API'),
  ('b2', 3, 'roctxThreadRangeA'),
  ('b2', 4, 'hipLaunchKernel'),
  ('b2', 5, 'hipMemcpyAsync'),
  ('b2', 6, 'MEMORY_COPY_HOST_TO_DEVICE');
CREATE TABLE rocpd_event_0000_b2 (guid, id, category_id, stack_id, correlation_id, extdata);
INSERT INTO rocpd_event_0000_b2 VALUES ('b2', 1, 2, 1, 0, '{"message": "second \"pass\""}'),
  ('b2', 2, 1, 2, 0, '{}'),
  ('b2', 3, 1, 3, 0, '{}'),
  ('b2', 4, 0, 2, 0, '{}'),
  ('b2', 5, 0, 3, 0, '{}');
CREATE TABLE rocpd_region_0000_b2 (guid, tid, start, end, name_id, event_id);
INSERT INTO rocpd_region_0000_b2 VALUES ('b2', 1, 1000, 1500, 3, 1),
  ('b2', 1, 1010, 1020, 5, 2),
  ('b2', 1, 1030, 1040, 4, 3);
CREATE TABLE rocpd_memory_copy_0000_b2 (guid, start, end, name_id, src_agent_id, dst_agent_id, size, stream_id, event_id);
INSERT INTO rocpd_memory_copy_0000_b2 VALUES ('b2', 1025, 1045, 6, 0, 1, 4096, 3, 4);
CREATE TABLE rocpd_kernel_dispatch_0000_b2 (guid, agent_id, kernel_id, dispatch_id, queue_id, stream_id, start, end, group_segment_size, event_id,
  workgroup_size_x, workgroup_size_y, workgroup_size_z, grid_size_x, grid_size_y, grid_size_z);
INSERT INTO rocpd_kernel_dispatch_0000_b2 VALUES ('b2', 1, 9, 1, 1, 3, 1050, 1300, 1024, 5, 64, 1, 1, 1000, 2, 1);
CREATE TABLE rocpd_pmc_event_0000_b2 (guid, event_id, pmc_id, value);
INSERT INTO rocpd_pmc_event_0000_b2 VALUES ('b2', 5, 5, 12.0),
  ('b2', 5, 5, 20.0);
