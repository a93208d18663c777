-- As `nvprof -o` writes it. The thread's id is negative as an int, and the range's end comes first.
PRAGMA page_size = 512;
CREATE TABLE StringTable (_id_, value);
INSERT INTO StringTable VALUES (1, '_Z4blurPf'), (2, 'Tesla V100'), (3, 'step');
CREATE TABLE CUPTI_ACTIVITY_KIND_DEVICE (id, name, numMultiprocessors);
INSERT INTO CUPTI_ACTIVITY_KIND_DEVICE VALUES (0, 2, 80);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (cbid, start, end, processId, threadId, correlationId, returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (41, 1010, 1020, 9, -2, 1, 0), (211, 1030, 1040, 9, -2, 2, 0),
  (131, 1045, 1160, 9, -2, 3, 0), (9999, 1170, 1171, 9, -2, 4, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_DRIVER (cbid, start, end, processId, threadId, correlationId, returnValue);
INSERT INTO CUPTI_ACTIVITY_KIND_DRIVER VALUES (1, 900, 910, 9, -2, 5, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (copyKind, srcKind, dstKind, bytes, start, end, deviceId, contextId, streamId, correlationId, runtimeCorrelationId);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (1, 1, 3, 4096, 1025, 1045, 0, 1, 7, 1, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL (start, end, deviceId, contextId, streamId, gridX, gridY, gridZ, correlationId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL VALUES (1050, 1150, 0, 1, 7, 16, 2, 1, 2, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER (counterKind, value, start, end, srcId, dstId, streamId);
INSERT INTO CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER VALUES (2, 65536, 1180, 1190, 0, 0, 0), (3, 1, 1175, 0, 0, 0, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (type, correlationId, contextId, streamId, cudaEventId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (3, 3, 1, 7, -1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MARKER (flags, timestamp, id, objectKind, objectId, name);
INSERT INTO CUPTI_ACTIVITY_KIND_MARKER VALUES (4, 1165, 1, 2, x'09000000feffffff00000000', 0),
  (2, 1000, 1, 2, x'09000000feffffff00000000', 3);
