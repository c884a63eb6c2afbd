// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "SurefootComponent.h"

#include "Engine/TextureRenderTarget2D.h"
#include "Engine/World.h"
#include "GameFramework/Actor.h"
#include "Misc/App.h"
#include "SurefootGame.h"
#include "SurefootPolicy.h"
#include "TextureResource.h"

// These enumerations are converted by their numbers.
static_assert(static_cast<int>(ESurefootMode::Trainer) == static_cast<int>(Surefoot::Mode::Trainer));
static_assert(static_cast<int>(ESurefootMode::Policy) == static_cast<int>(Surefoot::Mode::Policy));
static_assert(static_cast<int>(ESurefootSearch::Always) == static_cast<int>(Surefoot::Search::Always));
static_assert(static_cast<int>(ESurefootSearch::Never) == static_cast<int>(Surefoot::Search::Never));

namespace
{
	// Blueprint's enumerations begin at 0, and the header's at 1.
	surefoot_ending ToEnding(ESurefootEnding Why) { return static_cast<surefoot_ending>(static_cast<int>(Why) + 1); }
}

USurefootComponent::USurefootComponent() : Game(MakePimpl<FSurefootGame>(this)) {}

void USurefootComponent::BeginPlay()
{
	Super::BeginPlay();
	Game->Start();
	// A component's own tick would be too late to hold the world still.
	FWorldDelegates::OnWorldTickStart.AddUObject(this, &USurefootComponent::BeforeTick);
}

void USurefootComponent::EndPlay(EEndPlayReason::Type Reason)
{
	FWorldDelegates::OnWorldTickStart.RemoveAll(this);
	Game->Stop();
	Super::EndPlay(Reason);
}

void USurefootComponent::BeforeTick(UWorld* World, ELevelTick, float)
{
	if (World == GetWorld())
	{
		Game->BeforeTick();
	}
}

ESurefootMode USurefootComponent::GetMode() const { return static_cast<ESurefootMode>(Game->Session.mode()); }

int32 USurefootComponent::Join(const FString& Name, const FString& Group, AActor* Actor) { return JoinTeam(Name, FString(), Group, Actor); }

int32 USurefootComponent::JoinTeam(const FString& Name, const FString& Team, const FString& Group, AActor* Actor)
{
	const int32 Agent = Game->Session.join(ToUtf8(Name), ToUtf8(Group), ToUtf8(Team));
	if (Agent >= 0)
	{
		AgentActors.Add(Agent, Actor);
	}
	return Agent;
}

TArray<int32> USurefootComponent::GetAgents(const FString& Group) const
{
	TArray<int32> Numbers;
	for (const int Agent : Game->Session.agents(ToUtf8(Group)))
	{
		Numbers.Add(Agent);
	}
	return Numbers;
}

AActor* USurefootComponent::GetAgentActor(int32 Agent) const { return AgentActors.FindRef(Agent).Get(); }

void USurefootComponent::SetAgentPolicy(int32 Agent, USurefootPolicy* AgentPolicy, const FString& PolicyGroup)
{
	Game->Session.setAgentPolicy(Agent, AgentPolicy ? AgentPolicy->GetRuntime() : Surefoot::Policy(), ToUtf8(PolicyGroup));
}

void USurefootComponent::AddElement(int32 Agent, const FString& Name, const TArray<float>& Values)
{
	Game->Session.addElement(Agent, ToUtf8(Name), ToSpan(Values));
}

void USurefootComponent::SetImage(int32 Agent, const FString& Name, const TArray<uint8>& Pixels)
{
	Game->Session.setImage(Agent, ToUtf8(Name), ToSpan(Pixels));
}

void USurefootComponent::SetImageFromRenderTarget(int32 Agent, const FString& Name, UTextureRenderTarget2D* Target)
{
	FTextureRenderTargetResource* Resource = Target && FApp::CanEverRender() ? Target->GameThread_GetRenderTargetResource() : nullptr;
	TArray<FColor> Colors;
	if (!Resource || !Resource->ReadPixels(Colors))
	{
		ReportError(FString::Printf(TEXT("the image %s has no render target that can be read\nNothing is drawn with -nullrhi. Use -RenderOffscreen."), *Name));
		return;
	}
	TArray<uint8> Pixels;
	Pixels.Reserve(3 * Colors.Num());
	for (const FColor& Color : Colors)
	{
		Pixels.Append({Color.R, Color.G, Color.B});
	}
	Game->Session.setImage(Agent, ToUtf8(Name), ToSpan(Pixels), static_cast<size_t>(Target->SizeX));
}

void USurefootComponent::Ask(int32 Agent, const TArray<float>& Observation, const TArray<bool>& Legal)
{
	Game->Session.ask(Agent, ToSpan(Observation), std::vector<uint8_t>(Legal.GetData(), Legal.GetData() + Legal.Num()));
}

TArray<float> USurefootComponent::Action(int32 Agent) const
{
	TArray<float> Values;
	AppendValues(Values, Game->Session.action(Agent));
	return Values;
}

TArray<float> USurefootComponent::ActionByName(int32 Agent, const FString& Name) const
{
	TArray<float> Values;
	AppendValues(Values, Game->Session.action(Agent, ToUtf8(Name)));
	return Values;
}

void USurefootComponent::End(int32 Agent, ESurefootEnding Why, const TArray<float>& FinalObservation)
{
	Game->Session.end(Agent, ToEnding(Why), ToSpan(FinalObservation));
}

bool USurefootComponent::MustRespawn(int32 Agent) const { return Game->Session.mustRespawn(Agent); }

void USurefootComponent::Over(ESurefootEnding Why) { Game->Session.over(ToEnding(Why)); }

void USurefootComponent::ReportError(const FString& Text) { Game->Session.reportError(ToUtf8(Text)); }

void USurefootComponent::Reward(int32 Agent, double Amount) { Game->Session.reward(Agent, Amount); }

void USurefootComponent::RewardByName(const FString& Name, double Amount) { surefoot_reward_by_name(Game->Session.link(), TCHAR_TO_UTF8(*Name), Amount); }

void USurefootComponent::RewardTeam(const FString& Team, double Amount) { surefoot_reward_team(Game->Session.link(), TCHAR_TO_UTF8(*Team), Amount); }

void USurefootComponent::Win(const FString& Team) { surefoot_win(Game->Session.link(), TCHAR_TO_UTF8(*Team)); }

void USurefootComponent::Tie() { surefoot_tie(Game->Session.link()); }

void USurefootComponent::SetState(const TArray<float>& Values) { surefoot_state(Game->Session.link(), Values.GetData(), Values.Num()); }

void USurefootComponent::Took(int32 Agent, const TArray<float>& Values) { surefoot_took(Game->Session.link(), Agent, Values.GetData(), Values.Num()); }

void USurefootComponent::Outcome(int32 Agent, ESurefootOutcome Result)
{
	surefoot_outcome(Game->Session.link(), Agent, static_cast<surefoot_result>(static_cast<int>(Result) + 1));
}

void USurefootComponent::Count(const FString& Name) { surefoot_count(Game->Session.link(), TCHAR_TO_UTF8(*Name)); }

void USurefootComponent::Measure(const FString& Name, float Value) { surefoot_measure(Game->Session.link(), TCHAR_TO_UTF8(*Name), Value); }

double USurefootComponent::OptionNumber(const FString& Name, double Otherwise) const
{
	return surefoot_option_number(Game->Session.link(), TCHAR_TO_UTF8(*Name), Otherwise);
}

double USurefootComponent::ParameterNumber(const FString& Name, double Otherwise) const
{
	return surefoot_parameter_number(Game->Session.link(), TCHAR_TO_UTF8(*Name), Otherwise);
}

FString USurefootComponent::ParameterText(const FString& Name, const FString& Otherwise) const
{
	const char* Text = surefoot_parameter_text(Game->Session.link(), TCHAR_TO_UTF8(*Name), nullptr);
	return Text ? FromUtf8(Text) : Otherwise;
}

void USurefootComponent::AddLocalPosition(TArray<float>& Observation, const FTransform& Agent, FVector Point)
{
	AppendValues(Observation, Surefoot::localPosition(ToPose(Agent), ToVec3(Point)));
}

void USurefootComponent::AddLocalDirection(TArray<float>& Observation, const FTransform& Agent, FVector Direction)
{
	AppendValues(Observation, Surefoot::localDirection(ToPose(Agent), ToVec3(Direction)));
}

void USurefootComponent::AddLocalVelocity(TArray<float>& Observation, const FTransform& Agent, FVector Velocity)
{
	AppendValues(Observation, Surefoot::localVelocity(ToPose(Agent), ToVec3(Velocity)));
}
