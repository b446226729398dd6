// Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit.
declare namespace Server {
  type Queue = "celery" | "rq" | "huey" | "dramatiq" | "django.tasks" | "bullmq" | "process";
  type JobEnd = "ok" | "failed" | "retry" | "skipped";
  interface Attempt {
    queue: Queue;
    key: string;
    name: string;
    end?: JobEnd | null;
    retryMs?: number;
  }
  interface Socket {
    id: string;
    url: string;
    openedAt: number;
  }
  interface Received {
    socket: Socket;
    number: number;
  }
  interface Handler {
    file?: string | null;
    line?: number | null;
    name: string;
  }
  interface Raised {
    type: string;
    message: string;
    source?: string | null;
    traceback?: Array<string>;
    at?: number;
    severe?: boolean;
  }
  type Nature = "defect" | "mistake" | "bad statement" | "failed work" | "missing file" | "missing module" | "network" | "refusal" | "other";
  type CaughtBy = "name" | "blanket" | "nobody";
  interface Caught {
    type: string;
    message: string;
    source?: string | null;
    traceback?: Array<string>;
    at?: number;
    severe?: boolean;
    nature?: Nature;
    caughtAt?: string | null;
    by: CaughtBy;
    onlyAsks?: boolean;
    isDeliberate?: boolean;
  }
  type LapseSort = "never awaited" | "undefined variable" | "command failed";
  interface Lapse {
    sort: LapseSort;
    what: string;
    source?: string | null;
  }
  interface Logged {
    level: "warning" | "error" | "critical";
    logger: string;
    message: string;
    source?: string | null;
  }
  type Dialect = "sqlite" | "postgres" | "mysql" | "other";
  interface Statement {
    sql: string;
    dialect?: Dialect;
    rows?: number | null;
    values?: Array<string>;
    times?: number | null;
    failed?: boolean;
    committed?: boolean;
    at?: number;
    ms?: number;
    source?: string | null;
  }
  interface Mail {
    to: Array<string>;
    subject: string;
    links?: Array<string>;
    bodies?: Array<string> | null;
    cut?: boolean;
    at?: number;
    source?: string | null;
  }
  interface Call {
    method: string;
    url: string;
    status?: number | null;
    error?: string | null;
    contentType?: string | null;
    requestBody?: string | null;
    requestCut?: boolean;
    responseBody?: string | null;
    responseCut?: boolean;
    serverTiming?: string | null;
    at?: number;
    ms?: number;
    source?: string | null;
  }
  interface Started {
    queue: Queue;
    key: string;
    name: string;
    at: number;
    dueMs?: number;
    worker?: string;
    source?: string | null;
  }
  type Sort = "sql" | "mail" | "call" | "job" | "any" | "error";
  interface Unwatched {
    what: string;
    hides: Sort;
  }
  type ServerTap = "logs" | "mail" | "background" | "django" | "flask" | "sql" | "templates" | "calls" | "jobs" | "sockets" | "requests";
  interface Handled {
    kind?: "handled";
    id: string;
    process?: string;
    began?: number;
    job?: Attempt | null;
    message?: Received | null;
    stray?: boolean;
    method?: string;
    url?: string;
    status?: number;
    ms?: number;
    isDocument?: boolean;
    location?: string | null;
    attachment?: boolean;
    forwarded?: boolean;
    unstamped?: boolean;
    handler?: Handler | null;
    templates?: Array<string>;
    files?: Array<string>;
    lines?: Record<string, Array<number>> | null;
    used?: Array<string>;
    exceptions?: Array<Raised>;
    caught?: Array<Caught>;
    lapses?: Array<Lapse>;
    logs?: Array<Logged>;
    sql?: Array<Statement>;
    mail?: Array<Mail>;
    unsent?: Array<Raised>;
    calls?: Array<Call>;
    started?: Array<Started>;
    unwatched?: Array<Unwatched>;
    failedTaps?: Array<ServerTap>;
    cut?: boolean;
    open?: boolean;
    lingers?: boolean;
  }
  interface Database {
    dialect: Dialect;
    name: string;
    host?: string;
    port?: number;
    user?: string;
    password?: string;
  }
  interface StartUp {
    lines: Record<string, Array<number>>;
    called: Array<string>;
    isSeed: boolean;
    settings?: Array<string>;
  }
  interface Process {
    kind?: "process";
    id: string;
    serves?: boolean;
    works?: Array<Queue>;
    watched?: Array<string>;
    unwatched?: Array<Unwatched>;
    failedTaps?: Array<ServerTap>;
    sockets?: Array<Socket>;
    databases?: Array<Database>;
    stage?: string;
    started?: StartUp | null;
    loaded?: Record<string, number>;
    countsLines?: boolean;
    compiles?: boolean;
    isCompiling?: boolean;
  }
  interface Catalog {
    kind?: "catalog";
    process: string;
    tables: Array<string>;
    isWhole: boolean;
    isLeftToHost?: boolean;
  }
  interface Parameter {
    name: string;
    pattern: string;
  }
  interface Route {
    path: string;
    handler: Handler;
    takesGet: boolean;
    parameters?: Array<Parameter>;
    owner?: Handler | null;
    table?: string | null;
  }
  interface Routes {
    kind?: "routes";
    routes: Array<Route>;
  }
  interface CoveredScript {
    id: string;
    functions: Array<Record<string, any>>;
    text?: string | null;
    file?: string | null;
    sourceMap?: Record<string, any> | null;
  }
  interface Covered {
    kind?: "covered";
    process: string;
    scripts: Array<CoveredScript>;
    during: "seed" | "start-up" | "units";
    isAnswer?: boolean;
    isWhole?: boolean;
  }
  interface MadeUser {
    kind?: "user";
    isDjango: boolean;
    error?: string | null;
  }
  interface CachesDone {
    kind?: "caches";
  }
  type Fence = "supervisor" | "seatbelt" | "none";
  interface StageSetup {
    id: string;
    port: number;
    token: string;
    fence: Fence;
    original: string;
    folder: string;
    writable: Array<string>;
    caches: string;
    authority: string;
    movedPorts?: Record<string, number>;
    clock?: string;
  }
  interface Opening {
    kind?: "opening";
    path: string;
    isQueue?: boolean;
  }
  interface Connecting {
    kind?: "connecting";
    host: string;
    port?: number;
    speaks?: "postgres" | "smtp" | "smtps" | null;
  }
  interface Writing {
    kind?: "writing";
    path: string;
    realPath: string;
  }
  interface Running {
    kind?: "running";
    sort: "program" | "library";
    name: string;
  }
  type Question = Opening | Connecting | Writing | Running;
  interface Ruling {
    path?: string;
    port?: number;
    refusal?: string;
    lasts?: boolean;
  }
}
