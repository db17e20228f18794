import Messages
import Records

/// A line of a worker that has the form of an answer. It is valid only as long as the bytes of that line.
struct WorkerAnswer {
    private enum Member: String {
        case seq, output, error, status, headers, cost
        case retryAfter = "retry_after"
        case httpStatus = "http_status"
    }

    private static let longestReason = 1000

    let seq: Int
    /// Whether the line is one JSON object. If not, the answer can only fail its attempt.
    let isWhole: Bool
    private let members: [(name: Member, value: JSONValue)]
    /// The names of the members that mean nothing to pace.
    private let unknownNames: [String]

    /// Returns `nil` if the line names no request, or is a request that has been printed again.
    init?(_ line: Bytes) {
        var members: [(name: Member, value: JSONValue)] = []
        var (seq, unknownNames, saysMore) = (Int?.none, [String](), false)
        let start = line.starts(with: "\u{FEFF}".utf8) ? Syntax.markSize : 0
        isWhole = JSONValue.forEachMember(of: line.part(start..<line.count)) { written, value in
            guard value?.isNull != true else { return }
            let name = String(decoding: written, as: UTF8.self)
            guard let member = Member(rawValue: name) else {
                if name != "id" { unknownNames.append(name) }
                return
            }
            if member == .seq {
                // A number in quotes still tells which attempt is to fail for that mistake.
                seq = value?.integer ?? value?.string.flatMap { Int(String(decoding: $0, as: UTF8.self)) }
            } else {
                saysMore = true
            }
            if let value, member != .seq || value.isString, !Self.isEmpty(value, as: member) {
                members.append((member, value))
            }
        }
        guard let seq, saysMore || isWhole && !unknownNames.contains("attempt") else { return nil }
        self.seq = seq
        self.members = members
        self.unknownNames = unknownNames
    }

    /// Go and PHP write these values for a member that has not been set.
    private static func isEmpty(_ value: JSONValue, as member: Member) -> Bool {
        switch member {
        case .error: value.string?.isEmpty == true
        case .httpStatus: value.integer == 0
        case .headers: value.elements?.isEmpty == true
        case .seq, .output, .status, .cost, .retryAfter: false
        }
    }

    /// What the answer says of its attempt. The verdict holds all of the output.
    var verdict: Verdict {
        guard isWhole else { return .ofInvalidAnswer }
        do {
            return try readVerdict()
        } catch {
            return Verdict(ofFlawedAnswer: error.message)
        }
    }

    /// Why the worker says that the request has failed. A flaw in the answer itself says nothing of the request.
    var reportedFailure: String? {
        isWhole ? (try? readVerdict())?.reportedFailure : nil
    }

    private func readVerdict() throws(Failure) -> Verdict {
        var verdict = Verdict()
        var response: Response?
        for (name, value) in members where name != .headers {
            try read(name, value, into: &verdict, response: &response)
        }
        for (name, value) in members where name == .headers {
            try read(name, value, into: &verdict, response: &response)
        }
        if !members.contains(where: { $0.name == .output }) { verdict.namesInPlaceOfOutput = unknownNames }
        if verdict.retryAfter == .zero, !verdict.output.isEmpty { verdict.retryAfter = nil }
        let isFailure = verdict.explanation != nil || verdict.retryAfter != nil
        if verdict.status ?? 0 == 0 { verdict.status = verdict.retryAfter != nil ? 75 : isFailure ? 1 : 0 }
        if let status = verdict.status, status != 0 {
            let bare =
                verdict.retryAfter == nil ? "the worker answered with status \(status)" : "the worker was throttled"
            verdict.fault = verdict.explanation ?? bare
        }
        if verdict.fault != nil || response != nil {
            verdict.responses = ResponseLog(last: response ?? Response(), cost: verdict.responses?.cost)
        }
        return verdict
    }

    private func read(_ name: Member, _ value: JSONValue, into verdict: inout Verdict, response: inout Response?)
        throws(Failure)
    {
        func flaw(_ kind: String) -> Failure {
            Failure("\"\(name.rawValue)\" in the worker's answer must be \(kind), not \(value.text.excerpt)")
        }
        switch name {
        case .seq:
            throw flaw("a number")
        case .output:
            guard let output = value.isString ? value.string : Array(value.text) else { throw flaw("valid JSON") }
            verdict.output = output
        case .error:
            guard let reason = value.isObject ? Array(value.text) : value.string else {
                throw flaw("a string or an object")
            }
            verdict.explanation = String(decoding: reason.prefix(Self.longestReason), as: UTF8.self)
        case .status:
            guard let status = value.integer, (0...255).contains(status) else {
                throw flaw(#"an exit status from 0 to 255 (that of a response is "http_status")"#)
            }
            verdict.status = status
        case .retryAfter:
            guard let seconds = value.number, seconds >= 0 else { throw flaw("a number of seconds") }
            verdict.retryAfter = NamedWaits.wait(seconds: seconds)
        case .httpStatus:
            guard let status = value.integer, (100...999).contains(status) else {
                throw flaw("a number of three digits")
            }
            response = Response(status: status)
        case .headers:
            guard let headers = Self.headers(in: value) else { throw flaw("an object of strings") }
            response = headers.reduce(into: response ?? Response()) { $0.add($1.name, $1.value) }
        case .cost:
            guard value.number != nil else { throw flaw("a number") }
            verdict.responses = ResponseLog(last: Response(), cost: Array(value.text))
        }
    }

    /// Some libraries give a header as a number, or as an array of its lines.
    private static func headers(in object: JSONValue) -> [(name: String, value: String)]? {
        var headers: [(name: String, value: String)]? = []
        let isObject = JSONValue.forEachMember(of: object.text) { name, value in
            for line in value.map({ $0.elements ?? [$0] }) ?? [] where !line.isNull {
                guard let text = line.string ?? line.number.map({ _ in Array(line.text) }) else {
                    headers = nil
                    return
                }
                let name = String(decoding: name, as: UTF8.self).lowercased()
                headers?.append((name, String(decoding: text.trimmed, as: UTF8.self)))
            }
        }
        return isObject ? headers : nil
    }
}

extension Verdict {
    static var ofInvalidAnswer: Verdict { Verdict(ofFlawedAnswer: "the worker's answer is not valid JSON") }

    /// Why a worker's answer is no success, if it is not.
    var reportedFailure: String? {
        fault ?? responses?.last.status.flatMap { $0 >= 400 ? "the server answered \($0)" : nil }
    }

    init(ofFlawedAnswer flaw: String) {
        self.init(status: 1, fault: flaw, explanation: flaw)
    }
}
