BEGIN TRANSACTION;
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('5be36f73-ca61-4ac3-9e7a-2c08dcfabaf9','1',1798874339000,1798874339000,'govbot');
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
CREATE TABLE govbot_workers (
	id TEXT NOT NULL, 
	seen DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "govbot_workers" VALUES('122b5d1417ec4d4d958db102932585d0',1.79887436743199682236e+09);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
);
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('25DF51935A46696B7C12038B1AAA51D0','tasks',NULL,4,NULL,NULL,1,1,0.1,1798874339000,1798874339470,'govbot',1,NULL,NULL,NULL);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.636704e98e1243e7bbb454366e3aa93d','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":1,"head":"62c03ec77f0759ff2b58ccf180baec85af339719","context":"govbot"},"delivery":"8b1b7c91-bd04-45b0-bddd-aaf92351fe9f","failures":0}]}',1798874339000);
INSERT INTO "workflow_input" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.38d8cba40c0d43b098fde0a1ce3a85a2','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":1,"head":"62c03ec77f0759ff2b58ccf180baec85af339719","context":"govbot"},"delivery":"8b1b7c91-bd04-45b0-bddd-aaf92351fe9f","failures":1}]}',1798874344000);
INSERT INTO "workflow_input" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.f7accd105dca445793b823ed0d00dd3d','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":1,"head":"62c03ec77f0759ff2b58ccf180baec85af339719","context":"govbot"},"delivery":"8b1b7c91-bd04-45b0-bddd-aaf92351fe9f","failures":2}]}',1798874350000);
INSERT INTO "workflow_input" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.7230621b5c14421191062acc207c8d8e','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":1,"head":"62c03ec77f0759ff2b58ccf180baec85af339719","context":"govbot"},"delivery":"8b1b7c91-bd04-45b0-bddd-aaf92351fe9f","failures":3}]}',1798874362000);
INSERT INTO "workflow_input" VALUES('3dd1c4497d747a6a75a956ff809a8f34.9b2f7fe1694e468eb33a805decf498da','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":2,"head":"ab507d49347ffda90f7d89283f6def9ca837ef01","context":"govbot"},"delivery":"4fda482f-2c5e-4c9a-9f22-04d837453fe6","failures":0}]}',1798874362000);
INSERT INTO "workflow_input" VALUES('84325fd6ff545f2eb54014e73a47eb59.f995b6d30b074253be5d36c1130486cd','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":3,"head":"71e808efefb8ca3ebd9cc47f2ca4e9062c75a54b","context":"govbot"},"delivery":"4e217592-f1c5-4d3d-b4d4-f84e3e926452","failures":0}]}',1798874367000);
INSERT INTO "workflow_input" VALUES('b7a5704ee4b76357a0432edc5a8d1313.58c975fc18864e6e892497c5ea909765','{"namedArgs":{},"positionalArgs":[{"installation":1,"repository":"acme/evals1","repository_id":1790000000,"job":{"type":"PullJob","number":4,"head":"7021d1b9b660eee92be53efefe100f397009e096","context":"govbot"},"delivery":"57d9ddc4-9c3e-4266-b9c5-f547dad067a2","failures":0}]}',1798874367000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.636704e98e1243e7bbb454366e3aa93d','null',NULL,1798874344000);
INSERT INTO "workflow_output" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.38d8cba40c0d43b098fde0a1ce3a85a2','null',NULL,1798874350000);
INSERT INTO "workflow_output" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.f7accd105dca445793b823ed0d00dd3d','null',NULL,1798874362000);
INSERT INTO "workflow_output" VALUES('3dd1c4497d747a6a75a956ff809a8f34.9b2f7fe1694e468eb33a805decf498da',NULL,'{"name":"IntegrityError","message":"(sqlite3.IntegrityError) no room\n[SQL: INSERT INTO main.workflow_status (workflow_uuid, status, name, authenticated_user, assumed_role, authenticated_roles, executor_id, application_version, application_id, class_name, config_name, recovery_attempts, queue_name, workflow_timeout_ms, workflow_deadline_epoch_ms, deduplication_id, priority, queue_partition_key, owner_xid, creator_xid, parent_workflow_id, serialization, delay_until_epoch_ms, attributes, schedule_name, debounce_deadline_epoch_ms, is_debounced, application_name, object_name, object_id) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (workflow_uuid) DO UPDATE SET creator_xid = main.workflow_status.creator_xid RETURNING status, name, class_name, config_name, queue_name, creator_xid, serialization, object_name, object_id]\n[parameters: (''3dd1c4497d747a6a75a956ff809a8f34.da60aeff6d4c4adf859eb5f0c33644fd'', ''DELAYED'', ''task'', None, None, None, None, ''1'', None, None, None, 0, ''tasks'', None, None, None, 1, ''1790000000'', None, ''bc585015-26dd-48e2-aebd-2c6190fd4c52'', None, ''portable_json'', 1798874368326, ''null'', None, None, 0, ''govbot'', None, None)]\n(Background on this error at: https://sqlalche.me/e/21/gkpj)","code":"gkpj"}',1798874367000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.636704e98e1243e7bbb454366e3aa93d','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'122b5d1417ec4d4d958db102932585d0',1798874339000,1798874344000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1798874340000,NULL,1,'1790000000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798874344000,'null',NULL,NULL,0,'govbot','e5f58d51-1421-4ebb-9395-5023adf04362',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.38d8cba40c0d43b098fde0a1ce3a85a2','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'122b5d1417ec4d4d958db102932585d0',1798874344000,1798874350000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1798874346000,NULL,1,'1790000000',NULL,NULL,NULL,'portable_json',1798874345934,0,0,1798874350000,'null',NULL,NULL,0,'govbot','0b7f5a9d-bde4-4f63-8650-91c0f846e223',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.f7accd105dca445793b823ed0d00dd3d','SUCCESS','task',NULL,NULL,NULL,NULL,NULL,NULL,'122b5d1417ec4d4d958db102932585d0',1798874350000,1798874362000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1798874354000,NULL,1,'1790000000',NULL,NULL,NULL,'portable_json',1798874353709,0,0,1798874362000,'null',NULL,NULL,0,'govbot','24d6e3ea-c1a8-4907-8d93-cdf3c47d2944',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('55c7bd4600ea7ca46b6bdf4e5f1ef12e.7230621b5c14421191062acc207c8d8e','DELAYED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798874362000,1798874362000,'1',NULL,NULL,NULL,0,'tasks',NULL,NULL,NULL,NULL,NULL,1,'1790000000',NULL,NULL,NULL,'portable_json',1798874393438,0,0,NULL,'null',NULL,NULL,0,'govbot','2a71a2cf-b75a-4817-a634-4eb88fbab899',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('3dd1c4497d747a6a75a956ff809a8f34.9b2f7fe1694e468eb33a805decf498da','ERROR','task',NULL,NULL,NULL,NULL,NULL,NULL,'122b5d1417ec4d4d958db102932585d0',1798874362000,1798874367000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1798874363000,NULL,1,'1790000000',NULL,NULL,NULL,'portable_json',NULL,0,0,1798874367000,'null',NULL,NULL,0,'govbot','7f066d83-01c6-4233-bf5f-ec9f236c77fc',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('84325fd6ff545f2eb54014e73a47eb59.f995b6d30b074253be5d36c1130486cd','PENDING','task',NULL,NULL,NULL,NULL,NULL,NULL,'122b5d1417ec4d4d958db102932585d0',1798874367000,1798874367000,'1',NULL,NULL,NULL,1,'tasks',NULL,NULL,NULL,1798874367000,NULL,1,'1790000000',NULL,'be9638d7-0c7c-429b-b5ca-40f3bf4425b4',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'govbot','86d68e2b-2db7-48f9-b674-c852070bfd75',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('b7a5704ee4b76357a0432edc5a8d1313.58c975fc18864e6e892497c5ea909765','ENQUEUED','task',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1798874367000,1798874367000,'1',NULL,NULL,NULL,0,'tasks',NULL,NULL,NULL,NULL,NULL,1,'1790000000',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'govbot','36f9bed4-6c2d-4712-936e-7fe03b42a7f4',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
