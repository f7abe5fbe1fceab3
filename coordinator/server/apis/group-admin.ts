import { deleteGroups, describeGroups, listGroups } from '../../../protocol/apis/index.ts'
import { ErrorCode } from '../../../protocol/error-codes.ts'
import { distinct, handle } from '../handler.ts'

function passes(filter: string[], value: string): boolean {
  return filter.length === 0 || filter.some((wanted) => wanted.trim().toLowerCase() === value.toLowerCase())
}

export const groupAdminHandlers = [
  handle(describeGroups, ({ groups }, { engine, version }) => ({
    groups: distinct(groups).map((groupId) => {
      const group = engine.describe(groupId)
      if (group?.type !== 'classic') {
        const errorMessage = `Group ${groupId} ${group ? 'is not a classic group' : 'not found'}.`
        const errorCode = version >= 6 ? ErrorCode.GROUP_ID_NOT_FOUND : ErrorCode.NONE
        return { groupId, groupState: 'Dead', errorCode, errorMessage }
      }
      return {
        groupId,
        groupState: group.state,
        protocolType: group.protocolType,
        protocolData: group.protocolName,
        members: group.members.map((member) => ({
          ...member,
          groupInstanceId: member.instanceId,
          memberMetadata: member.metadata,
          memberAssignment: member.assignment,
        })),
      }
    }),
  })),

  handle(listGroups, ({ statesFilter, typesFilter }, { engine }) => ({
    groups: [...engine.groupIds.keys()].flatMap((groupId) => {
      const group = engine.describe(groupId)
      if (!group || !passes(statesFilter, group.state) || !passes(typesFilter, group.type)) return []
      const protocolType = group.type === 'classic' ? group.protocolType : 'consumer'
      return { groupId, protocolType, groupState: group.state, groupType: group.type }
    }),
  })),

  handle(deleteGroups, ({ groupsNames }, { engine }) => ({
    results: groupsNames.map((groupId) => ({ groupId, errorCode: ErrorCode[engine.deleteGroup(groupId)] })),
  })),
]
