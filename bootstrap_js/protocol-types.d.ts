// Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit.
declare namespace Wire {
  type Via = "middleware" | "driven" | "extension";
  interface Trail {
    origin: string;
    traced: boolean;
    interval?: boolean;
    laps?: number;
    zeroLaps?: number;
  }
  interface Request {
    type: "net.pending" | "net.request";
    ref?: string | null;
    id: string;
    initiator: "fetch" | "xhr" | "beacon" | "worker" | "resource" | "document";
    method: string;
    url: string;
    status?: number | null;
    statusText?: string | null;
    contentType?: string | null;
    headers?: Record<string, string>;
    finalUrl?: string | null;
    requestBody?: string | null;
    requestCut?: boolean;
    responseBody?: string | null;
    responseCut?: boolean;
    responseOutline?: string | null;
    responseTail?: string | null;
    responseSize?: number | null;
    streamed?: boolean;
    durationMs?: number | null;
    error?: string | null;
    aborted?: boolean;
    isScript?: boolean;
    serverId?: string | null;
    after?: Array<string>;
  }
  interface Sent {
    number: number;
    at: number;
    openedFrom: number;
    openedTo: number;
  }
  interface Stream {
    type: "net.stream";
    ref?: string | null;
    transport: "fetch" | "ws" | "sse";
    direction: "open" | "in" | "out" | "close";
    url: string;
    protocol?: string | null;
    lineId?: string;
    name?: string | null;
    data?: string | null;
    rest?: string | null;
    binary?: string | null;
    sent?: Sent | null;
    error?: string | null;
  }
  interface Log {
    type: "console.log" | "console.info" | "console.warn" | "console.error" | "console.debug" | "error.uncaught";
    ref?: string | null;
    message: string;
    cut?: boolean;
    stack?: string | null;
    source?: string | null;
    line?: number | null;
    kind?: "error" | "unhandledrejection" | null;
    rejection?: string | null;
  }
  interface RejectionHandled {
    type: "error.handled";
    ref?: string | null;
    rejection: string;
  }
  interface Signal {
    type: "signal";
    ref?: string | null;
    name: string;
    data?: any;
    cut?: boolean;
  }
  interface StateChange {
    type: "state.change";
    ref?: string | null;
    name: string;
    path: string;
    value?: any;
    old?: any;
  }
  type Area = "local" | "session" | "cookies";
  interface StorageChange {
    type: "storage.change" | "storage.abort";
    ref?: string | null;
    key: string;
    area?: Area | "indexeddb" | null;
    old?: string | null;
    new?: string | null;
    message?: string | null;
  }
  interface RouteChange {
    type: "route.change";
    ref?: string | null;
    from: string;
    to: string;
    pathname?: string;
    search?: string;
    hash?: string;
  }
  interface Navigation {
    type: "nav.start" | "nav.cancel" | "document.ready" | "document.end";
    ref?: string | null;
    url?: string;
    method?: string | null;
    inFrame?: boolean;
    title?: string | null;
    status?: number | null;
    redirects?: number;
    restored?: boolean;
    serverId?: string | null;
  }
  interface Health {
    type: "page.health";
    ref?: string | null;
    hidden: boolean;
    focused: boolean;
    reason: string;
  }
  interface Scroll {
    type: "scroll.position";
    ref?: string | null;
    x: number;
    y: number;
    percent: number;
    direction: "up" | "down";
  }
  interface Perf {
    type: "perf";
    ref?: string | null;
    metric: "lcp" | "cls" | "longtask";
    value: number;
  }
  interface Commit {
    type: "render.commit";
    ref?: string | null;
    commits: number;
  }
  interface Download {
    type: "download";
    ref?: string | null;
    filename: string;
    mimeType?: string | null;
    bytes?: number | null;
    url?: string | null;
    preview?: string | null;
  }
  interface Dialog {
    type: "dialog";
    ref?: string | null;
    kind: "alert" | "confirm" | "prompt";
    message: string;
    answer?: string | null;
  }
  interface InvalidField {
    type: "form.invalid";
    ref?: string | null;
    field: string;
    message: string;
  }
  interface Alarm {
    type: "page.alarm";
    ref?: string | null;
    kind: "field" | "alert" | "red" | "traceback" | "garbage" | "password";
    text: string;
    field?: string | null;
    role?: string | null;
    classes?: string;
    colour?: string;
    prompt?: string;
  }
  type Spot = "new-tab" | "css-hover" | "download" | "untapped-worker" | "page-load" | "frame-load" | "frame-write" | "frame-status";
  interface BlindSpot {
    type: "blind-spot";
    ref?: string | null;
    kind: Spot;
    count: number;
    url?: string | null;
  }
  type Channel = "net" | "load" | "stream" | "body" | "outcome" | "server" | "error" | "signal" | "state" | "storage" | "route" | "anim" | "dom" | "view" | "work" | "remark" | "alarm" | "gap" | "sql" | "mail" | "call" | "job" | "console.log" | "console.info" | "console.warn" | "console.error" | "console.debug";
  interface Dropped {
    type: "truncated";
    ref?: string | null;
    channel: Channel;
    dropped: number;
  }
  type Tap = "input" | "timers" | "promises" | "awaited" | "messages" | "errors" | "console" | "fetch" | "xhr" | "sockets" | "workers" | "storage" | "indexeddb" | "navigation" | "downloads" | "dialogs" | "animations" | "mutations" | "resources" | "frames" | "shadows" | "imports" | "performance" | "react" | "stores" | "adapters" | "plugins" | "probe";
  interface TapFailure {
    type: "sdk.failed";
    ref?: string | null;
    tap: Tap;
    site: string;
    message: string;
    standing?: boolean;
  }
  interface Brief {
    id: number;
    tag: string;
    attrs: Record<string, string>;
    text: string;
    shown: boolean;
  }
  interface AttributeSample {
    node: Brief;
    attr: string;
    value?: string | null;
    old?: string | null;
  }
  interface TextSample {
    node: Brief;
    text: string;
    shown: boolean;
    old?: string | null;
  }
  interface Mutations {
    type: "dom.batch";
    count: number;
    addedCount: number;
    removedCount: number;
    added: Array<Brief>;
    removed: Array<Brief>;
    attrs: Array<AttributeSample>;
    texts: Array<TextSample>;
  }
  interface Revealed {
    type: "visible.shown";
    node: Brief;
  }
  interface Animated {
    type: "anim.start" | "anim.end";
    name: string;
    node: Brief;
  }
  interface FocusMoved {
    type: "focus.change";
    from: number | null;
    to: number | null;
  }
  type PageEvent = Request | Stream | Log | RejectionHandled | Signal | StateChange | StorageChange | RouteChange | Navigation | Health | Scroll | Perf | Commit | Download | Dialog | InvalidField | Alarm | BlindSpot | Dropped | TapFailure | Mutations | Revealed | Animated | FocusMoved;
  interface Said {
    seq: number;
    trail: Trail;
    event: PageEvent;
  }
  interface PageNote {
    document: string;
    said?: Array<Said>;
  }
  interface PageHello {
    kind: "hello";
    document: string;
    url: string;
    title: string;
    via: Via;
    tab?: string | null;
    ready: boolean;
    hidden: boolean;
    focused: boolean;
    wire: number;
    seq: number;
    notes: Array<string>;
    handover: PageNote | null;
  }
  interface PageReport {
    seq: number;
    trail: Trail;
    event: PageEvent;
    kind: "event";
  }
  interface PageNotice {
    kind: "nudge" | "bye";
  }
  interface PageReply {
    kind: "reply";
    id: number;
    result?: any;
    error?: string | null;
  }
  type InputKind = "press" | "key" | "typing" | "click" | "dblclick" | "value" | "drag" | "files" | "answer" | "point" | "back" | "undo" | "drop check" | "save";
  interface Upload {
    name: string;
    type: string;
    base64?: string | null;
  }
  interface Ink {
    color: string;
    fontSize: string;
    textShadow: string;
    strokeWidth: string;
    fillColor: string;
    backgroundClips: Array<string>;
    isSvg: boolean;
  }
  interface Point {
    x: number;
    y: number;
  }
  interface More {
    value?: string;
    heldSecret?: boolean;
    form?: number;
    besideCells?: boolean;
    transform?: string;
    labels?: Array<number>;
    labelledby?: Array<number>;
    owns?: Array<number>;
    before?: Array<string> | null;
    after?: Array<string> | null;
    childCount?: number;
    opacity?: number;
    clip?: string;
    clipPath?: string;
    layoutArea?: number;
    ink?: Ink | null;
    corner?: Point | null;
    viewport?: Point | null;
  }
  type Row = [number, number | null, string, Record<string, string>, number, number, number, Array<string | number> | null, More];
  interface Captured {
    rows: Array<Row>;
    found: Array<number>;
    total: number;
    scopeMissing: boolean;
    modal: number | null;
    cut?: boolean;
  }
  interface PathStep {
    tag: string;
    id: string;
    place: number;
  }
  interface Aimed {
    id: number;
    path: Array<PathStep>;
    offsets: Array<Point>;
  }
  interface Scene {
    page: Captured;
    spot: Aimed;
    hovered?: Aimed | null;
  }
  interface RawInput {
    kind: "person";
    what: InputKind;
    action: string;
    url: string;
    value?: string | null;
    modifiers?: Array<string>;
    files?: Array<Upload>;
    scene?: Scene | null;
  }
  type PageMessage = PageHello | PageReport | PageNotice | PageReply | RawInput;
  interface Hop {
    kind: "hop";
    tab: string;
    id: string;
    stage: "sent" | "answered" | "failed";
    method: string;
    url: string;
    inFrame: boolean;
    body?: string | null;
    form?: Record<string, Array<any>> | null;
    status?: number | null;
    statusText?: string | null;
    headers?: Record<string, string>;
    error?: string | null;
  }
  interface Excerpt {
    first: number;
    lines: Array<string>;
  }
  type Tone = "good" | "bad" | "doubt" | "plain";
  interface Entry {
    depth: number;
    kind: string;
    text: string;
    tone?: Tone;
    start?: number | null;
    ms?: number | null;
    source?: string | null;
    facts?: Array<[string, string]>;
    cells?: Array<[string, string | null, string | null]>;
    statements?: Array<[string, string]>;
  }
  interface StepView {
    key: string;
    title: string;
    status: string;
    reason?: string;
    check?: string;
    ms?: number;
    control?: string | null;
    before?: string | null;
    after?: string | null;
    entries?: Array<Entry>;
    seen?: Array<string>;
    unseen?: Array<string>;
    warnings?: Array<string>;
  }
  interface Changed {
    step: string;
    title?: string;
    was?: string;
    now?: string;
    moved?: boolean;
    source?: string | null;
  }
  interface FlowView {
    name: string;
    status: string;
    intent?: string;
    ms?: number;
    reason?: string;
    source?: string | null;
    advice?: string;
    steps?: Array<StepView>;
    changes?: Array<Changed>;
    warnings?: Array<string>;
    screenshot?: string | null;
  }
  interface NeverRan {
    source: string;
    code: string;
    advice: string;
  }
  interface GateView {
    status: string;
    because: string;
    neverRan: Array<NeverRan>;
    weakened: Array<string>;
    removed: Array<string>;
    survivors?: Array<string>;
  }
  interface CrashView {
    because: string;
    url: string;
    source?: string | null;
    steps?: Array<string>;
  }
  interface CrawlView {
    status: string;
    summary: string;
    notes?: Array<string>;
    crashes?: Array<CrashView>;
    sections?: Array<[string, Array<string>]>;
  }
  interface DifferenceView {
    kind: string;
    title: string;
    what: string;
    source?: string | null;
    failsAt?: string | null;
    also?: Array<string>;
    was?: string;
    now?: string;
    journey?: Array<string>;
    base?: StepView | null;
    work?: StepView | null;
  }
  interface Remark {
    text: string;
    source?: string | null;
  }
  interface DiffView {
    status: string;
    because: string;
    differences?: Array<DifferenceView>;
    sections?: Array<[string, Array<Remark>]>;
    advice?: string;
  }
  interface RunView {
    at?: number;
    excerpts?: Record<string, Excerpt>;
    blobs?: Record<string, string>;
    root: string;
    status: string;
    summary: string;
    about?: Array<string>;
    notes?: Array<string>;
    flows?: Array<FlowView>;
    gate?: GateView | null;
    crawl?: CrawlView | null;
    diff?: DiffView | null;
  }
  interface News {
    at?: number;
    excerpts?: Record<string, Excerpt>;
    blobs?: Record<string, string>;
    run?: RunView | null;
    tab?: string;
    step?: StepView | null;
    source?: string | null;
  }
  interface KeptPicture {
    url: string;
    width: number;
    height: number;
    isDark: boolean;
    cut: boolean;
    tree: string;
    strings: Array<string>;
    assets: Record<string, string>;
  }
  interface StatusArguments {
    origins: Array<string>;
    afterFrame: boolean;
  }
  type Scheduling = "timer" | "interval" | "frozen timer" | "text timer" | "refresh timer" | "frame" | "request" | "animation" | "awaited animation" | "view transition" | "api" | "frame load" | "storage" | "message" | "window message" | "navigation" | "hash change" | "page load" | "resource" | "script" | "connection" | "socket answer" | "standing timer" | "worker" | "hydration";
  interface Scheduled {
    id?: string;
    api?: string;
    isFirstTick?: boolean;
    idleTicks?: number;
    isHeard?: boolean;
    isRunning?: boolean;
    lastOpacity?: string;
    hasText?: boolean;
    hasRuntime?: boolean;
    isTakenOver?: boolean;
    kind: Scheduling;
    trail: Trail;
    dueMs: number;
  }
  interface Status {
    documentId: string;
    seq: number;
    url: string;
    title: string;
    hidden: boolean;
    work: Array<Scheduled>;
    scheduled: boolean;
    unwatchedStores: Array<string>;
    busy: number;
    calm: boolean;
  }
  interface Whereabouts {
    url: string;
    route: string;
    title: string;
    platform: string;
  }
  interface SearchArguments {
    scope?: string | number | Array<number>;
    ids?: Array<number>;
    selector?: string;
    nameHint?: string;
    text?: string;
    component?: string;
    parts?: string;
    limit?: number;
  }
  interface CaptureArguments {
    scope?: string | number | Array<number>;
    budget: number;
    always: string;
  }
  interface RecaptureArguments {
    scope?: string | number | Array<number>;
    budget: number;
    always: string;
    known: number;
  }
  interface Recaptured {
    number: number;
    changed: Captured | null;
  }
  interface Scoped {
    scope?: string | number | Array<number>;
  }
  interface Scroller {
    scrollHeight: number;
    clientHeight: number;
    filled: number;
    lines: number;
  }
  interface Regions {
    closedShadowRoots: number;
    foreignFrames: number;
    scrollers: Array<Scroller>;
    declaredRows: Array<[number | null, number]>;
  }
  interface SelectorArguments {
    selector: string;
  }
  interface One {
    id: number;
  }
  interface AimArguments {
    id: number;
    scroll: boolean;
    position?: Point;
  }
  interface Box {
    x: number;
    y: number;
    width: number;
    height: number;
  }
  interface Obstruction {
    node: Brief;
    height: number;
    sharesParent: boolean;
  }
  interface Motion {
    properties: Array<string>;
    endless: boolean;
  }
  interface Aim {
    x: number;
    y: number;
    box: Box;
    scrolled: boolean;
    receiver: number | null;
    cover: Obstruction | null;
    motions: Array<Motion>;
  }
  interface AtArguments {
    id: number;
    x: number;
    y: number;
  }
  interface SightArguments {
    ids: Array<number>;
    text?: string;
  }
  interface ClippedEdge {
    distance: number;
    overflow: string;
    room: number;
    wasScrolled: boolean;
  }
  interface Layer {
    id: number;
    color: string;
    image: string;
    opacity: number;
    blends: boolean;
    inBox: boolean;
    pictured: boolean;
    exits: Array<[number, number]>;
  }
  interface TextStyle {
    color: string;
    outlined: boolean;
    size: number;
  }
  interface VisibilitySample {
    overhangs: Array<ClippedEdge>;
    missed: boolean;
    above: Array<Layer>;
    beneath: Array<Layer>;
    onWhite: boolean;
    opacity: number;
    filters: Array<string>;
    lettering: TextStyle | null;
  }
  interface Writing {
    x: number;
    y: number;
    width: number;
    height: number;
    text: string;
    field?: number | null;
  }
  interface Writings {
    items: Array<Writing>;
    scroll: Point;
  }
  interface PictureArguments {
    known: Array<string>;
    target?: number;
  }
  interface Picture {
    url: string;
    width: number;
    height: number;
    isDark: boolean;
    cut: boolean;
    tree: string;
    strings: Array<string>;
    uses: Array<string>;
    assets: Record<string, string>;
  }
  interface PicturedField {
    node: Brief;
    strings: Array<number>;
  }
  interface RawPicture {
    picture: Picture;
    fields: Array<PicturedField>;
  }
  interface ListedStep {
    action: string;
    title: string;
    checks: Array<string>;
    problem?: string;
  }
  interface Bar {
    name: string;
    phase: "recording" | "saving" | "saved";
    steps: Array<ListedStep>;
    message?: string;
    isProblem?: boolean;
  }
  interface BarArguments {
    bar?: Bar;
  }
  interface Chooser {
    multiple: boolean;
  }
  interface ManyArguments {
    ids: Array<number>;
  }
  interface Place {
    file: string;
    line?: number | null;
    column?: number | null;
  }
  interface Origin {
    adapter?: string;
    componentStack: Array<string>;
    source?: Place | null;
  }
  interface ScrollArguments {
    id?: number;
    share?: number;
  }
  interface BeginArguments {
    id: number;
    actionId: string;
    real: boolean;
    aimedAt?: number;
    dialog: string;
    sensitive?: boolean;
  }
  interface ControlState {
    attached: boolean;
    focused: number | null;
    value?: any;
    checked?: string | null;
  }
  type GestureName = "fire" | "hover" | "focus" | "focusNearest" | "blur" | "selectText" | "moveCaret" | "edit" | "setValue" | "step" | "commit" | "choose" | "setFiles" | "catchChooser" | "answerChooser" | "startDrag" | "submit" | "dismiss" | "reveal";
  interface Gesture {
    id?: number;
    at?: Point;
    kind?: string;
    type?: string;
    init?: Record<string, any>;
    toEnd?: boolean;
    how?: Array<string>;
    command?: string;
    text?: string;
    value?: string;
    by?: number;
    options?: Array<number>;
    files?: Array<Record<string, string>>;
    data?: Record<string, string>;
    submitter?: number;
  }
  interface GestureArguments {
    name: GestureName;
    details: Gesture;
  }
  interface EndArguments {
    id?: number;
  }
  interface Ending {
    attached: boolean;
    focused: number | null;
    value?: any;
    checked?: string | null;
    framed: boolean;
    missed: boolean;
    hidden: boolean;
    defaultPrevented: boolean;
  }
  interface NavigateArguments {
    actionId: string;
    url?: string;
    reload: boolean;
  }
  interface StoreSearch {
    props: Array<string>;
    vueRoots: string;
    members: Array<string>;
  }
  interface Candidate {
    id: number;
    foundIn: "prop" | "hook" | "pinia";
    key: string;
    members: Array<string>;
  }
  interface AdoptArguments {
    stores: Array<[number, string]>;
  }
  interface StateArguments {
    store?: string;
    path?: string;
    depth?: number;
    exact?: boolean;
  }
  interface StoreReading {
    store: string;
    found: boolean;
    value?: any;
    cut?: boolean;
    error?: string | null;
    keys?: Array<string>;
    totalKeys?: number;
  }
  interface States {
    storeNames: Array<string>;
    results: Array<StoreReading>;
  }
  interface StorageArguments {
    area: Area;
  }
  interface RunningAnimation {
    name: string;
    playState: string;
    durationMs?: any;
    progress?: number | null;
    endless: boolean;
    node?: Brief | null;
  }
  interface ClockArguments {
    freeze?: boolean;
    advanceMs?: number;
    reset?: boolean;
  }
  interface WorkFacts {
    id?: string;
    api?: string;
    isFirstTick?: boolean;
    idleTicks?: number;
    isHeard?: boolean;
    isRunning?: boolean;
    lastOpacity?: string;
    hasText?: boolean;
    hasRuntime?: boolean;
    isTakenOver?: boolean;
  }
  type Soon<T> = T | Promise<T>;
  interface EventsByType {
    "net.pending": Request;
    "net.request": Request;
    "net.stream": Stream;
    "console.log": Log;
    "console.info": Log;
    "console.warn": Log;
    "console.error": Log;
    "console.debug": Log;
    "error.uncaught": Log;
    "error.handled": RejectionHandled;
    "signal": Signal;
    "state.change": StateChange;
    "storage.change": StorageChange;
    "storage.abort": StorageChange;
    "route.change": RouteChange;
    "nav.start": Navigation;
    "nav.cancel": Navigation;
    "document.ready": Navigation;
    "document.end": Navigation;
    "page.health": Health;
    "scroll.position": Scroll;
    "perf": Perf;
    "render.commit": Commit;
    "download": Download;
    "dialog": Dialog;
    "form.invalid": InvalidField;
    "page.alarm": Alarm;
    "blind-spot": BlindSpot;
    "truncated": Dropped;
    "sdk.failed": TapFailure;
    "dom.batch": Mutations;
    "visible.shown": Revealed;
    "anim.start": Animated;
    "anim.end": Animated;
    "focus.change": FocusMoved;
  }
  interface Operations {
    status(args: StatusArguments): Soon<Status>;
    whereabouts(): Soon<Whereabouts>;
    search(args: SearchArguments): Soon<Captured>;
    capturePage(args: CaptureArguments): Soon<Captured>;
    recapturePage(args: RecaptureArguments): Soon<Recaptured>;
    unreadRegions(args: Scoped): Soon<Regions>;
    visibleText(args: Scoped): Soon<string>;
    sampleText(): Soon<string>;
    exists(args: SelectorArguments): Soon<boolean>;
    looks(args: One): Soon<Record<string, any>>;
    path(args: One): Soon<Array<PathStep>>;
    focused(): Soon<number | null>;
    aim(args: AimArguments): Soon<Aim | null>;
    isAt(args: AtArguments): Soon<boolean>;
    sight(args: SightArguments): Soon<Array<Array<VisibilitySample>>>;
    writings(): Soon<Writings>;
    picture(args: PictureArguments): Soon<RawPicture>;
    showRecorder(args: BarArguments): Soon<void>;
    secretValues(): Soon<Array<string>>;
    fileChooser(): Soon<Chooser | null>;
    identify(args: ManyArguments): Soon<Array<Origin>>;
    readComponent(args: One): Soon<Record<string, any>>;
    scrollList(args: ScrollArguments): Soon<boolean>;
    beginAction(args: BeginArguments): Soon<ControlState>;
    gesture(args: GestureArguments): Soon<boolean | null>;
    endAction(args: EndArguments): Soon<Ending>;
    awaitFrame(): Soon<boolean>;
    navigate(args: NavigateArguments): Soon<void>;
    storeCandidates(args: StoreSearch): Soon<Array<Candidate>>;
    adoptStores(args: AdoptArguments): Soon<void>;
    readState(args: StateArguments): Soon<States>;
    readStorage(args: StorageArguments): Soon<Record<string, string>>;
    readCapabilities(): Soon<any>;
    listAnimations(): Soon<Array<RunningAnimation>>;
    setClock(args: ClockArguments): Soon<Record<string, any>>;
    loadedScripts(): Soon<Array<string>>;
  }
}
